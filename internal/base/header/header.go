// Package header is the inside of a tensor. It stands apart from package tensor so that the
// device's memory can count references without that becoming part of the public API.
package header

import (
	"sync/atomic"
	"unsafe"
)

// Owner says who decides how long a tensor's elements stay valid.
type Owner uint8

const (
	// Collector is Go's garbage collector. Such a tensor is never written once it is shared.
	Collector Owner = iota
	// Host is whoever lent the elements for one run, and may overwrite them afterwards.
	Host
	// Counted tensors live on Go's heap, and count references so that a sole holder may write.
	Counted
	// Pool tensors go back to the device's pool when the last reference is dropped.
	Pool
	// View tensors show the elements of Base, and hold one reference to it.
	View
)

// Header describes a row-major array, which is dense unless it has Room.
type Header struct {
	Data  unsafe.Pointer
	Len   int
	Shape []int
	Base  *Header
	Room  *Room
	Refs  atomic.Int32
	DType uint8
	Owner Owner
	Class uint8 // the pool's size class
	dims  [5]int
}

// Room says that each matrix of an array is followed by spare rows. All the headers on that memory share it.
type Room struct {
	Rows int          // from one matrix to the next
	Used atomic.Int64 // the most rows that any header shows
}

// SetShape copies shape, without allocating for the usual ranks.
func (h *Header) SetShape(shape []int) {
	if len(shape) > len(h.dims) {
		h.Shape = make([]int, len(shape))
	} else {
		h.Shape = h.dims[:len(shape):len(shape)]
	}
	copy(h.Shape, shape)
}
