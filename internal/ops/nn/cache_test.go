package nn

import (
	"testing"

	"github.com/gerun/gerun/internal/device/memory"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// twoSequences has one head of one element.
func twoSequences(values ...float32) *tensor.Tensor {
	return T([]int{2, 1, len(values) / 2, 1}, values...)
}

func TestAppendCache(t *testing.T) {
	cache, fresh := twoSequences(1, 2, 3, 4), twoSequences(5, 6)
	Run(t, []Case{
		{Name: "whole", Op: AppendCache{}, In: Tensors{cache, fresh}, Want: Tensors{twoSequences(1, 2, 5, 3, 4, 6)}},
		{Name: "empty", Op: AppendCache{}, In: Tensors{twoSequences(), fresh}, Want: Tensors{fresh}},
		{Name: "lengths", Op: AppendCache{}, In: Tensors{cache, fresh, tensor.Vector[int64](2, 0), Index(3)}, Want: Tensors{twoSequences(1, 2, 5, 6, 0, 0)}},
		{Name: "no shorter", Op: AppendCache{}, In: Tensors{cache, fresh, tensor.Vector[int64](0, 1), Index(1)}, Want: Tensors{twoSequences(5, 0, 3, 6)}},
		{Name: "too long", Op: AppendCache{}, In: Tensors{cache, fresh, tensor.Vector[int64](3, 0), Index(4)}, Err: "the cache has 2"},
	})
}

func TestACacheWithRoomIsNeverOverwritten(t *testing.T) {
	appended := func(cache *tensor.Tensor, values ...float32) *tensor.Tensor {
		return op.Must(op.Eval(t.Context(), AppendCache{}, cache, twoSequences(values...)))[0]
	}
	start := appended(memory.WithRoom(twoSequences(1, 2)), 3, 4)
	first, second := appended(start, 5, 6), appended(start, 7, 8)
	if memory.First[float32](first) != memory.First[float32](start) {
		t.Error("the cache was copied")
	}
	Equal(t, start.Clone(), twoSequences(1, 3, 2, 4))
	Equal(t, first.Clone(), twoSequences(1, 3, 5, 2, 4, 6))
	Equal(t, second.Clone(), twoSequences(1, 3, 7, 2, 4, 8))
}
