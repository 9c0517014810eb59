package gerun

import (
	"fmt"
	"iter"
	"slices"

	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// Results are the outputs of one run, in order. The tensors are the caller's to keep.
type Results struct {
	names   []string
	tensors []*tensor.Tensor
}

// Len is the number of outputs.
func (r Results) Len() int { return len(r.tensors) }

// At returns output i.
func (r Results) At(i int) *tensor.Tensor { return r.tensors[i] }

// Get returns the output of that name, or nil.
func (r Results) Get(name string) *tensor.Tensor {
	if i := slices.Index(r.names, name); i >= 0 {
		return r.tensors[i]
	}
	return nil
}

// Data returns the elements of the named result, without copying them. Its error says which result is missing or of another type.
func Data[T tensor.Element](r Results, name string) ([]T, error) {
	t := r.Get(name)
	if t == nil {
		return nil, fmt.Errorf("there is no result %q among %q", name, r.names)
	}
	data, err := tensor.Data[T](t)
	if err != nil {
		return nil, fmt.Errorf("result %q: %w", name, err)
	}
	return data, nil
}

// All yields each output with its name.
func (r Results) All() iter.Seq2[string, *tensor.Tensor] {
	return func(yield func(string, *tensor.Tensor) bool) {
		for i, t := range r.tensors {
			if !yield(r.names[i], t) {
				return
			}
		}
	}
}

// Items returns the tensors of an output that is an ONNX sequence or a TensorFlow list, and false for any other output.
// They must not be changed. An item that the model never set is nil.
func Items(output *tensor.Tensor) ([]*tensor.Tensor, bool) {
	list, err := state.Behind[state.List](output, "a sequence")
	if err != nil {
		return nil, false
	}
	items := make([]*tensor.Tensor, list.Len())
	for i, item := range list.All() {
		items[i] = item
	}
	return items, true
}
