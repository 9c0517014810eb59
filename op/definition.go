package op

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// Definition is what a model file says of one node, for gerun.WithOp to choose an op from.
type Definition struct {
	// Name is the node's.
	Name string
	// Inputs holds what is known of each input as the file is read, which may be nothing.
	Inputs []graph.Desc
	// Attributes holds each attribute that the file gives: a single value as a scalar and a list as a vector,
	// of int64, float32, bool or string. A TensorFlow type is its name, as in "float32", and a shape is an int64
	// vector with -1 for what is not known, or the scalar -1 if even the rank is not.
	Attributes map[string]*tensor.Tensor
}
