package kit

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// HandleDesc describes the handle of something whose contents are not known.
var HandleDesc = graph.Describe(tensor.Opaque)

var yes, no = tensor.Scalar(true), tensor.Scalar(false)

// Holding describes the handle of something that holds values like d.
func Holding(d graph.Desc) graph.Desc {
	return graph.Desc{DType: tensor.Opaque, Ranked: true, Holds: &d}
}

// Held describes the values behind a handle.
func Held(handle graph.Desc) graph.Desc {
	if handle.Holds == nil {
		return graph.Desc{}
	}
	return *handle.Holds
}

// BoolScalar returns a shared scalar, which must not be written.
func BoolScalar(value bool) *tensor.Tensor {
	if value {
		return yes
	}
	return no
}
