package indexing_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/train"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestTopK(t *testing.T) {
	notNumber, many := float32(math.NaN()), make([]int64, 300)
	for i := range many {
		many[i] = int64(i * 7 % 300)
	}
	lowest, places := slices.Sorted(slices.Values(many))[:100], make([]int64, 100)
	for i := range places {
		places[i] = int64(slices.Index(many, lowest[i]))
	}
	RunAndSpoil(t,
		Gives("ties", indexing.TopK{}, Tensors{F32(Shape{5}, -1, 2, -3, 2, -1), Index(3)}, F32(Shape{3}, 2, 2, -1), Int64s(1, 3, 0)),
		Gives("NaN", indexing.TopK{}, Tensors{F32(Shape{3}, 1, notNumber, 2), Index(2)}, F32(Shape{2}, notNumber, 2), Int64s(1, 2)),
		Gives("columns", indexing.TopK{Smallest: true, Type: tensor.Int32},
			Tensors{F32(Shape{2, 2}, 1, 4, 3, 2), Index(1)}, F32(Shape{1, 2}, 1, 2), I32(Shape{1, 2}, 0, 1)),
		Gives("unsigned", indexing.TopK{}, Tensors{tensor.Vector[uint64](1, 1<<63), Index(1)}, tensor.Vector[uint64](1<<63), Int64s(1)),
		Gives("many", indexing.TopK{Smallest: true}, Tensors{Int64s(many...), Index(100)}, Int64s(lowest...), Int64s(places...)),
		Refuses("too many", indexing.TopK{}, Tensors{Offsets(2), Index(3)}, "cannot take 3 of 2"),
		Gives("in top", train.InTopK{}, Tensors{F32(Shape{4, 2}, 1, 1, 2, 1, notNumber, 1, 0, 0), Int64s(1, 1, 1, 2), Index(1)},
			tensor.Vector(true, false, false, false)),
	)
}

func TestMatching(t *testing.T) {
	words, rising := tensor.Vector("b", "a", "b"), F32(Shape{1, 4}, -1, 2, 2, 3)
	RunAndSpoil(t,
		Gives("unique", indexing.Unique{}, Tensors{words}, tensor.Vector("b", "a"), Int64s(0, 1, 0), Int64s(2, 1), Int64s(0, 1)),
		Gives("sorted columns", indexing.Unique{Sorted: true}, Tensors{F32(Shape{2, 3}, 1, 1, 1, 5, -4, 5), Index(1)},
			F32(Shape{2, 2}, 1, 1, -4, 5), Int64s(1, 0, 1), Int64s(1, 2), Int64s(1, 0)),
		Gives("zeros and NaNs", indexing.Unique{}, Tensors{tensor.Vector(0, math.Copysign(0, -1), math.NaN(), math.NaN())},
			tensor.Vector(0, math.NaN(), math.NaN()), Int64s(0, 0, 1, 2), Int64s(2, 1, 1), Int64s(0, 2, 3)),
		Gives("difference", indexing.ListDiff{}, Tensors{words, tensor.Vector("c", "a")}, tensor.Vector("b", "b"), Int64s(0, 2)),
		Gives("before", indexing.SearchSorted{}, Tensors{rising, F32(Shape{1, 2}, 2, 9)}, I64(Shape{1, 2}, 1, 4)),
		Gives("after", indexing.SearchSorted{After: true}, Tensors{rising, F32(Shape{1, 2}, 2, -9)}, I64(Shape{1, 2}, 3, 0)),
	)
}
