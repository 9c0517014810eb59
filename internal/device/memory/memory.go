// Package memory is the emulated device's memory: a pool of reference-counted buffers.
//
// Only tensors made here are counted. Retain and Release accept any tensor, and do nothing to the others.
package memory

import (
	"fmt"
	"unsafe"

	"github.com/gerun/gerun/internal/base/header"
	"github.com/gerun/gerun/tensor"
)

func inside(t *tensor.Tensor) *header.Header  { return (*header.Header)(unsafe.Pointer(t)) }
func outside(h *header.Header) *tensor.Tensor { return (*tensor.Tensor)(unsafe.Pointer(h)) }

func counted(h *header.Header) bool { return h.Owner >= header.Counted }

// root returns the header that owns h's elements.
func root(h *header.Header) *header.Header {
	if h.Owner == header.View {
		return h.Base
	}
	return h
}

// alias returns a new, uncounted header on the elements of h.
func alias(h *header.Header, owner header.Owner) *header.Header {
	a := &header.Header{Data: h.Data, Len: h.Len, Room: h.Room, DType: h.DType, Owner: owner}
	a.SetShape(h.Shape)
	return a
}

// Size is the bytes of t's elements, without what its strings and objects point to.
func Size(t *tensor.Tensor) int64 { return int64(t.Len()) * int64(t.DType().Size()) }

// Retain adds a reference to t, and returns it.
func Retain(t *tensor.Tensor) *tensor.Tensor {
	if h := inside(t); counted(h) {
		h.Refs.Add(1)
	}
	return t
}

// Exclusive reports whether the caller holds the only reference to t's elements, and so may overwrite them.
func Exclusive(t *tensor.Tensor) bool {
	h := inside(t)
	return counted(root(h)) && h.Refs.Load() == 1 && root(h).Refs.Load() == 1
}

// Pooled reports whether t's elements belong to a pool.
func Pooled(t *tensor.Tensor) bool { return root(inside(t)).Owner == header.Pool }

// Borrow returns a tensor on t's elements, marked as lent by the host for one run.
func Borrow(t *tensor.Tensor) *tensor.Tensor { return outside(alias(inside(t), header.Host)) }

// Borrowed reports whether the host will take t's elements back.
func Borrowed(t *tensor.Tensor) bool { return root(inside(t)).Owner == header.Host }

// Permanent reports whether t's elements stay valid and unchanged for good, so that Keep need not copy them.
func Permanent(t *tensor.Tensor) bool { return root(inside(t)).Owner == header.Collector }

// Keep returns a tensor equal to t that stays valid and unchanged for good. It copies only when it must.
func Keep(t *tensor.Tensor) *tensor.Tensor {
	switch h := inside(t); {
	case h.Owner == header.Collector:
		return t
	case root(h).Owner == header.Collector:
		return outside(alias(h, header.Collector))
	default:
		return t.Clone()
	}
}

// Own returns a copy of t with one reference, outside any pool. It suits values that outlive a run
// and are updated in place when Exclusive. Its holder may drop it without a Release.
func Own(t *tensor.Tensor) *tensor.Tensor {
	h := inside(t.Clone())
	h.Owner = header.Counted
	h.Refs.Store(1)
	return outside(h)
}

// Hollow returns a tensor with t's type and shape but no elements, to stand for a constant that a kernel has absorbed.
func Hollow(t *tensor.Tensor) *tensor.Tensor {
	h := alias(inside(t), header.Collector)
	h.Data = nil
	return outside(h)
}

// IsHollow reports whether t came from Hollow.
func IsHollow(t *tensor.Tensor) bool { return inside(t).Data == nil && t.Len() > 0 }

// Adopt returns a tensor on raw, which the caller gives up. The bytes are in the machine's order, and
// must be exactly as many as the shape needs. They are copied only if they are not aligned.
func Adopt(dtype tensor.DType, shape tensor.Shape, raw []byte) (*tensor.Tensor, error) {
	n, err := shape.Count()
	if err != nil {
		return nil, err
	}
	if !dtype.IsPlain() {
		return nil, fmt.Errorf("a %s tensor cannot be stored as raw bytes", dtype)
	}
	if len(raw) != n*dtype.Size() {
		return nil, fmt.Errorf("%s%s needs %d bytes, but there are %d", dtype, shape, n*dtype.Size(), len(raw))
	}
	if dtype == tensor.Bool {
		for i, b := range raw {
			raw[i] = min(b, 1)
		}
	}
	h := &header.Header{Data: unsafe.Pointer(unsafe.SliceData(raw)), Len: n, DType: uint8(dtype)}
	h.SetShape(shape)
	if uintptr(h.Data)%uintptr(min(dtype.Size(), 8)) != 0 {
		return outside(h).Clone(), nil
	}
	return outside(h), nil
}

// As returns t's elements as another type of the same size, for ops that only move them.
func As[T tensor.Element](t *tensor.Tensor) []T {
	var element T
	as, dtype := tensor.DTypeOf[T](), t.DType()
	if as != dtype && (!as.IsPlain() || !dtype.IsPlain() || int(unsafe.Sizeof(element)) != dtype.Size()) {
		panic(fmt.Sprintf("cannot handle %s as %s", t, as))
	}
	return unsafe.Slice((*T)(inside(t).Data), t.Len())
}

// First points to t's first element, for the few callers that know its type and cannot spare the time to check.
func First[T int32 | int64 | float32 | uint8 | bool](t *tensor.Tensor) *T {
	return (*T)(inside(t).Data)
}
