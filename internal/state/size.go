package state

import (
	"fmt"

	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/tensor"
)

// sizeOf is about the memory that keeping t takes, with the bytes of its strings and the items of its lists.
func sizeOf(t *tensor.Tensor) int64 {
	const header = 128
	if t == nil {
		return 0
	}
	size := header + int64(t.Len()*t.DType().Size())
	switch t.DType() {
	case tensor.String:
		for _, s := range memory.As[string](t) {
			size += int64(len(s))
		}
	case tensor.Opaque:
		for _, object := range memory.As[tensor.Object](t) {
			if l, ok := object.Value.(*List); ok {
				size += l.root.size()
			}
		}
	}
	return size
}

// hoard counts the elements that a dataset holds on to, which together are bound as one tensor is.
type hoard struct {
	name  string
	bytes int64
	// overflowed says that an element was refused.
	overflowed bool
}

func (h *hoard) add(env *machine.Env, element Element) error {
	h.bytes += elementSize(element)
	if err := env.Limits.OrDefault().CheckTotal(h.bytes, h.name); err != nil {
		h.overflowed = true
		return fmt.Errorf("the dataset is %w", err)
	}
	return nil
}

func (h *hoard) remove(element Element) { h.bytes -= elementSize(element) }

func elementSize(element Element) int64 {
	size := int64(24) // of the slice
	for _, t := range element {
		size += sizeOf(t)
	}
	return size
}
