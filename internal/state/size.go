package state

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// ItemOverhead is about the bytes that keeping a tensor, or an entry in a table, takes beside its elements.
const ItemOverhead = 128

// Holder is an object in an Opaque tensor that keeps other tensors alive.
type Holder interface{ HeldBytes() int64 }

// sizeOf is about the memory that keeping t takes, with the bytes of its strings and all that its objects hold.
func sizeOf(t *tensor.Tensor) int64 {
	if t == nil {
		return 0
	}
	size := ItemOverhead + memory.Size(t)
	switch t.DType() {
	case tensor.String:
		size += textBytes(memory.As[string](t))
	case tensor.Opaque:
		for _, object := range memory.As[tensor.Object](t) {
			if holder, ok := object.Value.(Holder); ok {
				size += holder.HeldBytes()
			}
		}
	}
	return size
}

func textBytes(texts []string) (size int64) {
	for _, s := range texts {
		size += int64(len(s))
	}
	return size
}

// hoard is the elements that a dataset holds on to, which together are bound as one tensor is.
type hoard struct {
	name     string
	elements []Element
	bytes    int64
}

// add appends an element, unless that is one too many.
func (h *hoard) add(env *runenv.Env, element Element) error {
	bytes := h.bytes + ElementSize(element)
	if err := env.Limits.CheckTotal(bytes, h.name); err != nil {
		return fmt.Errorf("the dataset is %w", err)
	}
	h.elements, h.bytes = append(h.elements, element), bytes
	return nil
}

// fill adds elements until there are size.
func (h *hoard) fill(env *runenv.Env, input cursor, size int) error {
	for len(h.elements) < size {
		element, err := input.next(env)
		if err == nil {
			err = h.add(env, element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take removes element i, and puts the last in its place.
func (h *hoard) take(i int) Element {
	element, last := h.elements[i], len(h.elements)-1
	h.elements[i], h.elements[last] = h.elements[last], nil
	h.elements, h.bytes = h.elements[:last], h.bytes-ElementSize(element)
	return element
}

func (h *hoard) dropFirst() {
	h.bytes -= ElementSize(h.elements[0])
	h.elements[0], h.elements = nil, h.elements[1:]
}

func (h *hoard) clear() { h.elements, h.bytes = slices.Delete(h.elements, 0, len(h.elements)), 0 }

// ElementSize is about the memory that keeping an element takes.
func ElementSize(element Element) int64 {
	size := int64(24) // of the slice
	for _, t := range element {
		size += sizeOf(t)
	}
	return size
}
