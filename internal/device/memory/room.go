package memory

import (
	"unsafe"

	"github.com/gerun/gerun/internal/base/header"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

// A tensor with room has spare rows after each of its matrices, so that a decoder's cache grows without being copied.
// It is not dense, so a session gives one only to a plan whose ops know of room. Its Clone is dense.
// It lives outside any pool, and the rows that it shows are never written again.

// HasRoom reports whether t is such a tensor.
func HasRoom(t *tensor.Tensor) bool { return inside(t).Room != nil }

// WithRoom returns t as a tensor with room, though for no more rows if it had none.
func WithRoom(t *tensor.Tensor) *tensor.Tensor {
	if HasRoom(t) || t.Rank() < 2 || !t.DType().IsPlain() {
		return t
	}
	h := alias(inside(t), header.Host)
	h.Room = &header.Room{Rows: t.Shape()[t.Rank()-2]}
	h.Room.Used.Store(-1) // the memory is someone else's, so it is never passed on
	return outside(h)
}

// NewRoom returns a tensor with room for half as many rows again, where the limits allow.
func NewRoom(limits limit.Limits, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	const leastSpare = 64
	cache, axis := NewCache(nil, limits), len(shape)-2
	rows, larger := shape[axis], append([]int(nil), shape...)
	larger[axis] += max(rows/2, leastSpare)
	t, err := cache.Alloc(dtype, larger)
	if err != nil {
		larger[axis] = rows
		t, err = cache.Alloc(dtype, larger)
		if err != nil {
			return nil, err
		}
	}
	h := inside(t)
	h.Owner, h.Room = header.Host, &header.Room{Rows: larger[axis]}
	h.Room.Used.Store(int64(rows))
	return withRows(h, rows), nil
}

// Lengthen returns t with more rows in the same memory, for the caller to write. It fails if it is not wanted, if there
// is too little room, or if the next rows have been given out before, as to a step that failed or to a copy of a session.
func Lengthen(t *tensor.Tensor, rows int, wanted bool) (*tensor.Tensor, bool) {
	h := inside(t)
	if !wanted || rows > h.Room.Rows || !h.Room.Used.CompareAndSwap(int64(h.Shape[len(h.Shape)-2]), int64(rows)) {
		return nil, false
	}
	return withRows(h, rows), true
}

func withRows(h *header.Header, rows int) *tensor.Tensor {
	longer := alias(h, header.Host)
	longer.Shape[len(longer.Shape)-2] = rows
	longer.Len = tensor.Shape(longer.Shape).Len()
	return outside(longer)
}

// Dense returns t, or a copy of it if it has room.
func Dense(t *tensor.Tensor) *tensor.Tensor {
	if HasRoom(t) {
		return t.Clone()
	}
	return t
}

// Matrices returns the memory of a plain tensor of rank 2 or more, with room or without, and the distance between its matrices.
func Matrices[T byte | float32](t *tensor.Tensor) (data []T, stride int) {
	h, axis := inside(t), t.Rank()-2
	rows := h.Shape[axis]
	if h.Room != nil {
		rows = h.Room.Rows
	}
	stride = rows * h.Shape[axis+1] * t.DType().Size() / int(unsafe.Sizeof(data[0]))
	return unsafe.Slice((*T)(h.Data), t.Shape()[:axis].Len()*stride), stride
}
