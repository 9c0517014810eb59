package state

import (
	"fmt"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// CopySpan copies n elements of src, starting at from, to dst at the position at. Both have one type.
func CopySpan(dst *tensor.Tensor, at int, src *tensor.Tensor, from, n int) {
	switch dtype := src.DType(); dtype {
	case tensor.String:
		copy(memory.As[string](dst)[at:at+n], memory.As[string](src)[from:])
	case tensor.Opaque:
		copy(memory.As[tensor.Object](dst)[at:at+n], memory.As[tensor.Object](src)[from:])
	default:
		size := dtype.Size()
		copy(dst.Bytes()[at*size:(at+n)*size], src.Bytes()[from*size:])
	}
}

// views has no pool, and so no state for views of permanent tensors to share.
var views = memory.NewCache(nil, limit.Default)

// Row returns t[i] without copying it. The tensor must be permanent.
func Row(t *tensor.Tensor, i int) (*tensor.Tensor, error) {
	if t.Rank() == 0 {
		return nil, fmt.Errorf("cannot take a row of %s", t)
	}
	shape := t.Shape()[1:]
	return views.View(t, i*shape.Len(), shape)
}

// Zeros returns a permanent tensor of zeros, if the run's limits allow its size.
func Zeros(env *runenv.Env, dtype tensor.DType, shape tensor.Shape) (*tensor.Tensor, error) {
	n, err := shape.Count()
	if err != nil {
		return nil, err
	}
	if err := env.Limits.CheckTensor(n, dtype.Size()); err != nil {
		return nil, fmt.Errorf("%s%s is %w", dtype, shape, err)
	}
	return tensor.New(dtype, shape...)
}
