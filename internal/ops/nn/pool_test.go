package nn_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
)

func TestPool(t *testing.T) {
	x, image := SignalOf(-1, -5, -2, -4, -3), F32(Shape{1, 2, 2, 2}, 1, 2, 9, 3, 4, 8, 5, 6)
	pairs := func(kind nn.PoolKind, ceil bool, pads ...int) nn.Pool {
		return nn.Pool{Window: linear.Window{Strides: []int{2}, Pads: pads}, Kind: kind, Kernel: []int{2}, Ceil: ceil}
	}
	whole := nn.Pool{Kernel: []int{2, 2}}
	RunAndSpoil(t,
		Gives("max", pairs(nn.PoolMax, false), Tensors{x}, SignalOf(-1, -2)),
		Gives("padding never wins", pairs(nn.PoolMax, false, 1, 0), Tensors{x}, SignalOf(-1, -2, -3)),
		Gives("average", pairs(nn.PoolAverage, false, 1, 0), Tensors{x}, SignalOf(-1, -3.5, -3.5)),
		Gives("padded average", pairs(nn.PoolPaddedAverage, false, 1, 0), Tensors{x}, SignalOf(-0.5, -3.5, -3.5)),
		Gives("ceil adds no padding", pairs(nn.PoolPaddedAverage, true), Tensors{x}, SignalOf(-3, -3, -3)),
		Gives("ceil starts in the input", pairs(nn.PoolSum, true, 1, 1), Tensors{x}, SignalOf(-1, -7, -7)),
		Gives("dilated", nn.Pool{Window: linear.Window{Dilations: []int{2}, Padding: linear.PadSameUpper}, Kind: nn.PoolSum, Kernel: []int{2}},
			Tensors{x}, SignalOf(-5, -3, -9, -5, -4)),
		Gives("integers", whole, Tensors{T[int8](Shape{1, 2, 2, 1}, -3, -1, -2, -9)}, T[int8](Shape{1, 1, 1, 1}, -1)),
		Gives("dynamic", nn.DynamicPool{}, Tensors{x, Int64s(1, 2, 1), Int64s(1, 2, 1)}, SignalOf(-1, -2)),
		Refuses("too large", nn.Pool{Kernel: []int{7}}, Tensors{x}, "a window of 7 does not fit in a length of 5"),
		Gives("indices", nn.PoolIndices{Pool: whole}, Tensors{image}, I64(Shape{1, 1, 1, 2}, 2, 5)),
		Gives("channels-first indices", nn.PoolIndices{Pool: whole, Order: nn.OrderChannelsFirst}, Tensors{image}, I64(Shape{1, 1, 1, 2}, 1, 6)),
		Gives("column-major indices", nn.PoolIndices{Pool: whole, Order: nn.OrderColumnMajor}, Tensors{image}, I64(Shape{1, 1, 1, 2}, 2, 5)),
		Gives("max gradient", nn.PoolGradient{Pool: nn.Pool{Kernel: []int{2}}}, Tensors{SignalOf(1, 2, 2), SignalOf(10, 20)}, SignalOf(0, 30, 0)),
		Gives("average gradient", nn.PoolGradient{Pool: pairs(nn.PoolAverage, false, 1, 0)}, Tensors{Int64s(1, 3, 1), SignalOf(10, 20)}, SignalOf(10, 10, 10)),
		Gives("unpool", nn.Unpool{Pool: pairs(nn.PoolMax, false)}, Tensors{F32(Shape{1, 1, 2}, 7, 8), I64(Shape{1, 1, 2}, 1, 2)}, F32(Shape{1, 1, 4}, 0, 7, 8, 0)),
		Refuses("bad index", nn.Unpool{Pool: pairs(nn.PoolMax, false)}, Tensors{F32(Shape{1, 1, 1}, 7), I64(Shape{1, 1, 1}, 2)}, "index 2 is out of range"),
	)
}

func TestPoolOnVectorKernels(t *testing.T) {
	r := seed.Rand()
	some := func(count, least, most int) []int {
		values := make([]int, count)
		for i := range values {
			values[i] = least + r.IntN(most-least+1)
		}
		return values
	}
	var cases []Case
	for i := range 100 {
		window := linear.Window{Strides: some(2, 1, 3), Dilations: some(2, 1, 2), Pads: some(4, 0, 3)}
		o := nn.Pool{Window: window, Kind: nn.PoolKind(i % 4), Kernel: some(2, 1, 3), Ceil: r.IntN(2) == 0}
		cases = append(cases, AgainstFloat64(t, fmt.Sprint(o), o, Eighths(2, 5+r.IntN(5), 5+r.IntN(15), 1+r.IntN(40))))
	}
	Run(t, cases)
}
