package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops"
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
	runArrayCases(t,
		gives("ties", ops.TopK{}, list{f32(shape{5}, -1, 2, -3, 2, -1), indexOf(3)}, f32(shape{3}, 2, 2, -1), indexList(1, 3, 0)),
		gives("NaN", ops.TopK{}, list{f32(shape{3}, 1, notNumber, 2), indexOf(2)}, f32(shape{2}, notNumber, 2), indexList(1, 2)),
		gives("columns", ops.TopK{Smallest: true, Type: tensor.Int32},
			list{f32(shape{2, 2}, 1, 4, 3, 2), indexOf(1)}, f32(shape{1, 2}, 1, 2), i32(shape{1, 2}, 0, 1)),
		gives("unsigned", ops.TopK{}, list{tensor.Vector[uint64](1, 1<<63), indexOf(1)}, tensor.Vector[uint64](1<<63), indexList(1)),
		gives("many", ops.TopK{Smallest: true}, list{indexList(many...), indexOf(100)}, indexList(lowest...), indexList(places...)),
		refuses("too many", ops.TopK{}, list{offsets(2), indexOf(3)}, "cannot take 3 of 2"),
		gives("in top", ops.InTopK{}, list{f32(shape{4, 2}, 1, 1, 2, 1, notNumber, 1, 0, 0), indexList(1, 1, 1, 2), indexOf(1)},
			tensor.Vector(true, false, false, false)),
	)
}

func TestMatching(t *testing.T) {
	words, rising := tensor.Vector("b", "a", "b"), f32(shape{1, 4}, -1, 2, 2, 3)
	runArrayCases(t,
		gives("unique", ops.Unique{}, list{words}, tensor.Vector("b", "a"), indexList(0, 1, 0), indexList(2, 1), indexList(0, 1)),
		gives("sorted columns", ops.Unique{Sorted: true}, list{f32(shape{2, 3}, 1, 1, 1, 5, -4, 5), indexOf(1)},
			f32(shape{2, 2}, 1, 1, -4, 5), indexList(1, 0, 1), indexList(1, 2), indexList(1, 0)),
		gives("zeros and NaNs", ops.Unique{}, list{tensor.Vector(0, math.Copysign(0, -1), math.NaN(), math.NaN())},
			tensor.Vector(0, math.NaN(), math.NaN()), indexList(0, 0, 1, 2), indexList(2, 1, 1), indexList(0, 2, 3)),
		gives("difference", ops.ListDiff{}, list{words, tensor.Vector("c", "a")}, tensor.Vector("b", "b"), indexList(0, 2)),
		gives("before", ops.SearchSorted{}, list{rising, f32(shape{1, 2}, 2, 9)}, i64(shape{1, 2}, 1, 4)),
		gives("after", ops.SearchSorted{After: true}, list{rising, f32(shape{1, 2}, 2, -9)}, i64(shape{1, 2}, 3, 0)),
	)
}
