package ops_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestReduce(t *testing.T) {
	x, nan, inf := offsets(2, 3), float32(math.NaN()), float32(math.Inf(1))
	sum, mean, most, least := ops.Reduce{}, ops.Reduce{Kind: ops.ReduceMean}, ops.Reduce{Kind: ops.ReduceMax}, ops.Reduce{Kind: ops.ReduceMin}
	runArrayCases(t,
		gives("all", sum, list{x}, scalar[float32](15)),
		gives("no axes", sum, list{x, indexList()}, x),
		gives("no axes as all", ops.Reduce{EmptyIsAll: true, KeepDims: true}, list{x, indexList()}, f32(shape{1, 1}, 15)),
		gives("axes apart", mean, list{offsets(2, 2, 2), indexList(0, -1)}, f32(shape{2}, 2.5, 4.5)),
		gives("product", ops.Reduce{Kind: ops.ReduceProd, KeepDims: true}, list{x, indexOf(1)}, f32(shape{2, 1}, 0, 60)),
		gives("NaN", most, list{f32(shape{2, 2}, nan, 1, 2, 3), indexOf(0)}, f32(shape{2}, nan, 3)),
		gives("all true", least, list{opstest.T(shape{2, 2}, true, true, true, false), indexOf(1)}, tensor.Vector(true, false)),
		gives("a mean does not overflow", mean, list{tensor.Vector[uint8](200, 201)}, scalar[uint8](200)),
		gives("complex", mean, list{opstest.T[complex64](shape{2, 2}, 1, 2i, 3, 4i), indexOf(0)}, tensor.Vector[complex64](2, 3i)),
		gives("least of nothing", least, list{f32(shape{2, 0}), indexOf(1)}, f32(shape{2}, inf, inf)),
		gives("most of no integers", most, list{i32(shape{0})}, scalar[int32](math.MinInt32)),
		gives("mean of nothing", mean, list{f32(shape{0})}, scalar(nan)),
		gives("all of nothing", least, list{tensor.Vector[bool]()}, scalar(true)),
		gives("global pool", ops.GlobalPool{Kind: ops.ReduceMean}, list{offsets(1, 2, 2, 2)}, f32(shape{1, 1, 1, 2}, 3, 4)),
		refuses("bad axis", sum, list{x, indexOf(2)}, "axis 2 is out of range"),
	)
}

func TestReduceOnVectorKernels(t *testing.T) {
	var cases []opstest.Case
	for _, dims := range []shape{{5, 3, 1}, {5, 100, 1}, {2, 70000, 1}, {3, 49, 70}, {3, 2100, 5}, {2, 70, 8200}} {
		for _, kind := range []ops.ReduceKind{ops.ReduceMean, ops.ReduceMax, ops.ReduceMin} {
			cases = append(cases, againstFloat64(t, fmt.Sprint(kind, dims), ops.Reduce{Kind: kind}, offsets(dims...), indexOf(1)))
		}
	}
	tenths := slices.Repeat([]float32{0.1}, 1<<21)
	opstest.Run(t, append(cases,
		gives("long row", ops.Reduce{}, list{tensor.Vector(tenths...)}, scalar[float32](0.1*(1<<21))),
		gives("long columns", ops.Reduce{}, list{f32(shape{1 << 20, 2}, tenths...), indexOf(0)}, f32(shape{2}, 0.1*(1<<20), 0.1*(1<<20))),
	))
}

func TestArgReduce(t *testing.T) {
	x, nan := f32(shape{2, 3}, 1, 5, 5, 2, 0, 2), float32(math.NaN())
	runArrayCases(t,
		gives("first of a tie", ops.ArgReduce{}, list{x, indexOf(1)}, indexList(1, 0)),
		gives("last of a tie", ops.ArgReduce{Last: true, KeepDims: true}, list{x, indexOf(-1)}, i64(shape{2, 1}, 2, 2)),
		gives("least", ops.ArgReduce{Least: true}, list{x, indexOf(0)}, indexList(0, 1, 1)),
		gives("NaN", ops.ArgReduce{SkipNaN: true}, list{f32(shape{2, 3}, nan, 2, 1, nan, nan, nan), indexOf(1)}, indexList(1, 0)),
		gives("long rows", ops.ArgReduce{SkipNaN: true}, list{f32(shape{2, 8}, 0, 1, 7, 7, 0, 0, 0, 0, 0, nan, 0, 0, 3, 0, 0, 0), indexOf(1)}, indexList(2, 4)),
		refuses("empty", ops.ArgReduce{}, list{f32(shape{2, 0}), indexOf(1)}, "the axis is empty"),
		gives("hardmax", ops.Hardmax{Axis: 1}, list{x}, f32(shape{2, 3}, 0, 1, 0, 1, 0, 0)),
		gives("trailing hardmax", ops.Hardmax{Trailing: true}, list{x}, f32(shape{2, 3}, 0, 1, 0, 0, 0, 0)),
	)
}
