package reduce_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops/reduce"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestReduce(t *testing.T) {
	x, nan, inf := Offsets(2, 3), float32(math.NaN()), float32(math.Inf(1))
	sum, mean, most, least := reduce.Reduce{}, reduce.Reduce{Kind: reduce.ReduceMean}, reduce.Reduce{Kind: reduce.ReduceMax}, reduce.Reduce{Kind: reduce.ReduceMin}
	RunAndSpoil(t,
		Gives("all", sum, Tensors{x}, Scalar[float32](15)),
		Gives("no axes", sum, Tensors{x, Int64s()}, x),
		Gives("no axes as all", reduce.Reduce{EmptyIsAll: true, KeepDims: true}, Tensors{x, Int64s()}, F32(Shape{1, 1}, 15)),
		Gives("axes apart", mean, Tensors{Offsets(2, 2, 2), Int64s(0, -1)}, F32(Shape{2}, 2.5, 4.5)),
		Gives("product", reduce.Reduce{Kind: reduce.ReduceProd, KeepDims: true}, Tensors{x, Index(1)}, F32(Shape{2, 1}, 0, 60)),
		Gives("NaN", most, Tensors{F32(Shape{2, 2}, nan, 1, 2, 3), Index(0)}, F32(Shape{2}, nan, 3)),
		Gives("all true", least, Tensors{T(Shape{2, 2}, true, true, true, false), Index(1)}, tensor.Vector(true, false)),
		Gives("a mean does not overflow", mean, Tensors{tensor.Vector[uint8](200, 201)}, Scalar[uint8](200)),
		Gives("complex", mean, Tensors{T[complex64](Shape{2, 2}, 1, 2i, 3, 4i), Index(0)}, tensor.Vector[complex64](2, 3i)),
		Gives("least of nothing", least, Tensors{F32(Shape{2, 0}), Index(1)}, F32(Shape{2}, inf, inf)),
		Gives("most of no integers", most, Tensors{I32(Shape{0})}, Scalar[int32](math.MinInt32)),
		Gives("mean of nothing", mean, Tensors{F32(Shape{0})}, Scalar(nan)),
		Gives("all of nothing", least, Tensors{tensor.Vector[bool]()}, Scalar(true)),
		Gives("global pool", reduce.GlobalPool{Kind: reduce.ReduceMean}, Tensors{Offsets(1, 2, 2, 2)}, F32(Shape{1, 1, 1, 2}, 3, 4)),
		Refuses("bad axis", sum, Tensors{x, Index(2)}, "axis 2 is out of range"),
	)
}

func TestReduceOnVectorKernels(t *testing.T) {
	var cases []Case
	for _, dims := range []Shape{{5, 3, 1}, {5, 100, 1}, {2, 70000, 1}, {3, 49, 70}, {3, 2100, 5}, {2, 70, 8200}} {
		for _, kind := range []reduce.ReduceKind{reduce.ReduceMean, reduce.ReduceMax, reduce.ReduceMin} {
			cases = append(cases, AgainstFloat64(t, fmt.Sprint(kind, dims), reduce.Reduce{Kind: kind}, Offsets(dims...), Index(1)))
		}
	}
	tenths := slices.Repeat([]float32{0.1}, 1<<21)
	Run(t, append(cases,
		Gives("long row", reduce.Reduce{}, Tensors{tensor.Vector(tenths...)}, Scalar[float32](0.1*(1<<21))),
		Gives("long columns", reduce.Reduce{}, Tensors{F32(Shape{1 << 20, 2}, tenths...), Index(0)}, F32(Shape{2}, 0.1*(1<<20), 0.1*(1<<20))),
	))
}

func TestArgReduce(t *testing.T) {
	x, nan := F32(Shape{2, 3}, 1, 5, 5, 2, 0, 2), float32(math.NaN())
	RunAndSpoil(t,
		Gives("first of a tie", reduce.ArgReduce{}, Tensors{x, Index(1)}, Int64s(1, 0)),
		Gives("last of a tie", reduce.ArgReduce{Last: true, KeepDims: true}, Tensors{x, Index(-1)}, I64(Shape{2, 1}, 2, 2)),
		Gives("least", reduce.ArgReduce{Least: true}, Tensors{x, Index(0)}, Int64s(0, 1, 1)),
		Gives("NaN", reduce.ArgReduce{SkipNaN: true}, Tensors{F32(Shape{2, 3}, nan, 2, 1, nan, nan, nan), Index(1)}, Int64s(1, 0)),
		Gives("long rows", reduce.ArgReduce{SkipNaN: true}, Tensors{F32(Shape{2, 8}, 0, 1, 7, 7, 0, 0, 0, 0, 0, nan, 0, 0, 3, 0, 0, 0), Index(1)}, Int64s(2, 4)),
		Refuses("empty", reduce.ArgReduce{}, Tensors{F32(Shape{2, 0}), Index(1)}, "the axis is empty"),
		Gives("hardmax", reduce.Hardmax{Axis: 1}, Tensors{x}, F32(Shape{2, 3}, 0, 1, 0, 1, 0, 0)),
		Gives("trailing hardmax", reduce.Hardmax{Trailing: true}, Tensors{x}, F32(Shape{2, 3}, 0, 1, 0, 0, 0, 0)),
	)
}
