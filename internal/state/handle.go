// Package state holds what outlives a run: variables, iterators and their datasets, random generators and tables.
//
// A session's objects live in its runenv.Store, by name. Steps of one session never overlap, but the
// streams of one step do, so each object guards itself.
package state

import (
	"fmt"

	"github.com/gerun/gerun/tensor"
)

// Handle returns the tensor that stands for an object in a graph.
func Handle[T any](object *T) *tensor.Tensor { return tensor.Scalar(tensor.Object{Value: object}) }

// Behind returns the object that a handle stands for. Kind names the type for an error, as in "a variable".
func Behind[T any](handle *tensor.Tensor, kind string) (*T, error) {
	if objects, err := tensor.Data[tensor.Object](handle); err == nil && len(objects) == 1 {
		if object, ok := objects[0].Value.(*T); ok {
			return object, nil
		}
	}
	return nil, fmt.Errorf("want %s, got %s", kind, handle)
}

// IsPlainList reports whether a handle stands for a list that holds no other handles. A list never changes, so it may leave its session.
func IsPlainList(handle *tensor.Tensor) bool {
	list, err := Behind[List](handle, "a list")
	if err != nil {
		return false
	}
	for _, item := range list.All() {
		if item.DType() == tensor.Opaque {
			return false
		}
	}
	return true
}
