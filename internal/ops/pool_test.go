package ops_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
)

func TestPool(t *testing.T) {
	x, image := signalOf(-1, -5, -2, -4, -3), f32(shape{1, 2, 2, 2}, 1, 2, 9, 3, 4, 8, 5, 6)
	pairs := func(kind ops.PoolKind, ceil bool, pads ...int) ops.Pool {
		return ops.Pool{Window: ops.Window{Strides: []int{2}, Pads: pads}, Kind: kind, Kernel: []int{2}, Ceil: ceil}
	}
	whole := ops.Pool{Kernel: []int{2, 2}}
	runArrayCases(t,
		gives("max", pairs(ops.PoolMax, false), list{x}, signalOf(-1, -2)),
		gives("padding never wins", pairs(ops.PoolMax, false, 1, 0), list{x}, signalOf(-1, -2, -3)),
		gives("average", pairs(ops.PoolAverage, false, 1, 0), list{x}, signalOf(-1, -3.5, -3.5)),
		gives("padded average", pairs(ops.PoolPaddedAverage, false, 1, 0), list{x}, signalOf(-0.5, -3.5, -3.5)),
		gives("ceil adds no padding", pairs(ops.PoolPaddedAverage, true), list{x}, signalOf(-3, -3, -3)),
		gives("ceil starts in the input", pairs(ops.PoolSum, true, 1, 1), list{x}, signalOf(-1, -7, -7)),
		gives("dilated", ops.Pool{Window: ops.Window{Dilations: []int{2}, Padding: ops.PadSameUpper}, Kind: ops.PoolSum, Kernel: []int{2}},
			list{x}, signalOf(-5, -3, -9, -5, -4)),
		gives("integers", whole, list{opstest.T[int8](shape{1, 2, 2, 1}, -3, -1, -2, -9)}, opstest.T[int8](shape{1, 1, 1, 1}, -1)),
		gives("dynamic", ops.DynamicPool{}, list{x, indexList(1, 2, 1), indexList(1, 2, 1)}, signalOf(-1, -2)),
		refuses("too large", ops.Pool{Kernel: []int{7}}, list{x}, "a window of 7 does not fit in a length of 5"),
		gives("indices", ops.PoolIndices{Pool: whole}, list{image}, i64(shape{1, 1, 1, 2}, 2, 5)),
		gives("channels-first indices", ops.PoolIndices{Pool: whole, Order: ops.OrderChannelsFirst}, list{image}, i64(shape{1, 1, 1, 2}, 1, 6)),
		gives("column-major indices", ops.PoolIndices{Pool: whole, Order: ops.OrderColumnMajor}, list{image}, i64(shape{1, 1, 1, 2}, 2, 5)),
		gives("max gradient", ops.PoolGradient{Pool: ops.Pool{Kernel: []int{2}}}, list{signalOf(1, 2, 2), signalOf(10, 20)}, signalOf(0, 30, 0)),
		gives("average gradient", ops.PoolGradient{Pool: pairs(ops.PoolAverage, false, 1, 0)}, list{indexList(1, 3, 1), signalOf(10, 20)}, signalOf(10, 10, 10)),
		gives("unpool", ops.Unpool{Pool: pairs(ops.PoolMax, false)}, list{f32(shape{1, 1, 2}, 7, 8), i64(shape{1, 1, 2}, 1, 2)}, f32(shape{1, 1, 4}, 0, 7, 8, 0)),
		refuses("bad index", ops.Unpool{Pool: pairs(ops.PoolMax, false)}, list{f32(shape{1, 1, 1}, 7), i64(shape{1, 1, 1}, 2)}, "index 2 is out of range"),
	)
}

func TestPoolOnVectorKernels(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	some := func(count, least, most int) []int {
		values := make([]int, count)
		for i := range values {
			values[i] = least + r.IntN(most-least+1)
		}
		return values
	}
	var cases []opstest.Case
	for i := range 100 {
		window := ops.Window{Strides: some(2, 1, 3), Dilations: some(2, 1, 2), Pads: some(4, 0, 3)}
		o := ops.Pool{Window: window, Kind: ops.PoolKind(i % 4), Kernel: some(2, 1, 3), Ceil: r.IntN(2) == 0}
		cases = append(cases, againstFloat64(t, fmt.Sprint(o), o, eighths(2, 5+r.IntN(5), 5+r.IntN(15), 1+r.IntN(40))))
	}
	opstest.Run(t, cases)
}
