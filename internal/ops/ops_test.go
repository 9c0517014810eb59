package ops_test

import (
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// Shorthands for the tables of every family.

type (
	list  = opstest.Tensors
	shape = []int
)

var (
	f32 = opstest.T[float32]
	i32 = opstest.T[int32]
	i64 = opstest.T[int64]
)

func scalar[T tensor.Element](value T) *tensor.Tensor { return tensor.Scalar(value) }
