package ops

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// zeroedTensor allocates a tensor of zeros, or of empty strings.
func zeroedTensor(c *op.Call, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := c.Alloc(dtype, shape...)
	clearTensor(c, t)
	return t
}

// clearTensor zeroes a tensor that the kernel has allocated. One of strings or objects is zero already.
func clearTensor(c *op.Call, t *tensor.Tensor) {
	bytes, p := t.Bytes(), paceOf(c)
	for lo, hi := range p.spans(len(bytes), 1) {
		clear(bytes[lo:hi])
	}
}

// zeroedOutput is zeroedTensor for output i.
func zeroedOutput(c *op.Call, i int, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := zeroedTensor(c, dtype, shape...)
	c.Set(i, t)
	return t
}

// outputFromFirst makes output 0 equal to input 0, for the kernel to change. It copies only if something else reads that input.
func outputFromFirst(c *op.Call) *tensor.Tensor {
	x := c.In(0)
	var result *tensor.Tensor
	if slices.Contains(c.Inputs()[1:], x) {
		result = c.Output(0, x.DType(), x.Shape()...)
	} else {
		result = c.OutputOver(0, x.DType(), x.Shape(), 0)
	}
	if result != x {
		copyRange(c, result, 0, x, 0, x.Len())
	}
	return result
}

// fillTensor sets every element of dst to the first of value, and returns dst.
func fillTensor(c *op.Call, dst, value *tensor.Tensor) *tensor.Tensor {
	copyStrided(c, dst, 0, value, 0, []course{{dst.Len(), 0, 1}})
	return dst
}

// filledWith returns a new tensor to which value is broadcast.
func filledWith(c *op.Call, value *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	y := c.Alloc(value.DType(), shape...)
	if value.Len() == 1 {
		return fillTensor(c, y, value)
	}
	copyRange(c, y, 0, broadcastTensor(c, value, shape), 0, y.Len())
	return y
}

// spanCopier returns a function that copies count elements between two tensors, or ends the running kernel if their types differ.
func spanCopier(dst, src *tensor.Tensor) func(to, from, count int) {
	sameTypes(dst, src)
	return func(to, from, count int) { state.CopySpan(dst, to, src, from, count) }
}

// indexTypeOr64 is the type of indices or dimensions that an op gives: int64 unless its field says otherwise.
func indexTypeOr64(dtype tensor.DType) tensor.DType { return cmp.Or(dtype, tensor.Int64) }

// tensorOfInts returns values as a tensor of an integer type, or ends the running kernel if they do not fit.
func tensorOfInts(c *op.Call, dtype tensor.DType, values []int, shape ...int) *tensor.Tensor {
	wide := c.Alloc(tensor.Int64, shape...)
	stored := op.Values[int64](wide)
	for i, v := range values {
		if stored[i] = int64(v); dtype == tensor.Int32 && v > math.MaxInt32 {
			op.Check(fmt.Errorf("%d does not fit in int32", v))
		}
	}
	return inType(c, wide, indexTypeOr64(dtype))
}

// indexScratch allocates n indices with arbitrary values.
func indexScratch(c *op.Call, n int) []int64 { return op.Values[int64](c.Alloc(tensor.Int64, n)) }

// indicesUpTo allocates the indices from 0 up to n.
func indicesUpTo(c *op.Call, n int) []int64 {
	indices := indexScratch(c, n)
	fillEvenly(c, indices, 0, 1)
	return indices
}

// setIndices sets an output of type int32 or int64.
func setIndices(c *op.Call, output int, dtype tensor.DType, values []int, shape ...int) {
	c.Set(output, tensorOfInts(c, dtype, values, shape...))
}
