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

// elementBuffer is the elements that a dataset holds on to, which together are bound as one tensor is.
type elementBuffer struct {
	name     string
	elements []Element
	bytes    int64
}

// add appends an element, unless that is one too many.
func (b *elementBuffer) add(env *runenv.Env, element Element) error {
	bytes := b.bytes + ElementSize(element)
	if err := env.Limits.CheckTotal(bytes, b.name); err != nil {
		return fmt.Errorf("the dataset is %w", err)
	}
	b.elements, b.bytes = append(b.elements, element), bytes
	return nil
}

// fill adds elements until there are size.
func (b *elementBuffer) fill(env *runenv.Env, input cursor, size int) error {
	for len(b.elements) < size {
		element, err := input.next(env)
		if err == nil {
			err = b.add(env, element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take removes element i, and puts the last in its place.
func (b *elementBuffer) take(i int) Element {
	element, last := b.elements[i], len(b.elements)-1
	b.elements[i], b.elements[last] = b.elements[last], nil
	b.elements, b.bytes = b.elements[:last], b.bytes-ElementSize(element)
	return element
}

func (b *elementBuffer) dropFirst() {
	b.bytes -= ElementSize(b.elements[0])
	b.elements[0], b.elements = nil, b.elements[1:]
}

func (b *elementBuffer) clear() {
	b.elements, b.bytes = slices.Delete(b.elements, 0, len(b.elements)), 0
}

// ElementSize is about the memory that keeping an element takes.
func ElementSize(element Element) int64 {
	size := int64(24) // of the slice
	for _, t := range element {
		size += sizeOf(t)
	}
	return size
}
