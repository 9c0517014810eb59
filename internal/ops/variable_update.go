package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Update says how new values change a variable's.
type Update uint8

const (
	UpdateSet Update = iota
	UpdateAdd
	UpdateSub
	UpdateMul
	UpdateDiv
	UpdateMin
	UpdateMax
)

func (u Update) String() string {
	return [...]string{"set", "add", "sub", "mul", "div", "min", "max"}[u]
}

// updateVariable calls change with a variable's value, for it to write in place.
func updateVariable(handle *tensor.Tensor, change func(value *tensor.Tensor)) error {
	return state.Update([]*state.Variable{variableOf(handle)}, func(values []*tensor.Tensor) { change(values[0]) })
}

// UpdateVariable changes every element of a variable. Inputs: the variable, and values of its shape.
type UpdateVariable struct{ How Update }

func (UpdateVariable) Spec() graph.Spec {
	return graph.Spec{Name: "UpdateVariable", Inputs: 2, Effect: graph.SideEffect, Handles: 1}
}

func (o UpdateVariable) Run(c *op.Call) error {
	return updateVariable(c.In(0), func(value *tensor.Tensor) {
		if !value.Shape().Equal(c.In(1).Shape()) {
			op.Check(fmt.Errorf("the variable is %s, but its update is %s", value, c.In(1)))
		}
		combineInto(c, value, c.In(1), o.How)
	})
}

// combineInto updates all of dst with src, which is as long.
func combineInto(c *op.Call, dst, src *tensor.Tensor, how Update) {
	combineSpans(c, dst, src, []int{0}, dst.Len(), how)
}

// ScatterVariable changes some rows of a variable. Inputs: the variable, the indices, and a row for
// each index or one scalar for all. An index that occurs twice is applied twice.
type ScatterVariable struct {
	How Update
	// Nd has the last axis of the indices address several axes of the variable.
	Nd bool
}

func (ScatterVariable) Spec() graph.Spec {
	return graph.Spec{Name: "ScatterVariable", Inputs: 3, Effect: graph.SideEffect, Handles: 1}
}

func (o ScatterVariable) Run(c *op.Call) error {
	return updateVariable(c.In(0), func(value *tensor.Tensor) {
		indices, updates := c.In(1), c.In(2)
		batch, depth := indices.Shape(), 1
		if o.Nd && len(batch) > 1 {
			batch, depth = batch[:len(batch)-1], batch[len(batch)-1]
		}
		starts := rowStarts(value, indices, depth)
		row := value.Shape()[depth:]
		want := slices.Concat(batch, row)
		if updates.Rank() == 0 {
			scalar := updates
			updates = c.Alloc(scalar.DType(), want...)
			for i := range updates.Len() {
				state.CopySpan(updates, i, scalar, 0, 1)
			}
		}
		if !updates.Shape().Equal(want) {
			op.Check(fmt.Errorf("the updates are %s, but these indices into %s need the shape %s", updates, value, want))
		}
		combineSpans(c, value, updates, starts, row.Len(), o.How)
	})
}

// rowStarts returns where in x the rows begin that the indices address, each depth of them together.
func rowStarts(x, indices *tensor.Tensor, depth int) []int {
	if depth < 1 || depth > x.Rank() {
		op.Check(fmt.Errorf("cannot index %d axes of %s", depth, x))
	}
	all := appendInts(nil, indices)
	starts, row := make([]int, len(all)/depth), x.Shape()[depth:].Len()
	for i := range starts {
		for axis, index := range all[i*depth : (i+1)*depth] {
			length := x.Shape()[axis]
			if index < 0 || index >= length {
				op.Check(fmt.Errorf("index %d is out of range for axis %d of %s", index, axis, x))
			}
			starts[i] = starts[i]*length + index
		}
		starts[i] *= row
	}
	return starts
}

// combineSpans updates a span of n elements of dst at each start with the next n elements of src.
// If it fails, dst is unchanged.
func combineSpans(c *op.Call, dst, src *tensor.Tensor, starts []int, n int, how Update) {
	switch dtype := dst.DType(); {
	case dtype != src.DType():
		op.Check(fmt.Errorf("cannot update %s with %s", dst, src))
	case how == UpdateSet:
		for i, start := range starts {
			state.CopySpan(dst, start, src, i*n, n)
		}
	case isHalfWidth(dtype):
		wide := inFloat32(c, dst)
		combineSpans(c, wide, inFloat32(c, src), starts, n, how)
		op.Check(tensor.Copy(dst, wide))
	default:
		forNumbers[spanCombiner](dtype).combineSpans(dst, src, starts, n, how)
	}
}

func isHalfWidth(dtype tensor.DType) bool { return dtype == tensor.Float16 || dtype == tensor.BFloat16 }

func inFloat32(c *op.Call, x *tensor.Tensor) *tensor.Tensor {
	return c.Apply(Cast{To: tensor.Float32}, x)
}

type spanCombiner interface {
	combineSpans(dst, src *tensor.Tensor, starts []int, n int, how Update)
}

func (numbers[T]) combineSpans(dst, src *tensor.Tensor, starts []int, n int, how Update) {
	values, updates := op.Values[T](dst), op.Values[T](src)
	if how == UpdateDiv && dst.DType().IsInteger() && slices.Contains(updates, 0) {
		op.Check(errors.New("integer division by zero"))
	}
	for i, start := range starts {
		combineSpan(values[start:start+n], updates[i*n:], how)
	}
}

func combineSpan[T number](values, updates []T, how Update) {
	updates = updates[:len(values)]
	switch how {
	case UpdateAdd:
		for i, u := range updates {
			values[i] += u
		}
	case UpdateSub:
		for i, u := range updates {
			values[i] -= u
		}
	case UpdateMul:
		for i, u := range updates {
			values[i] *= u
		}
	case UpdateDiv:
		for i, u := range updates {
			values[i] /= u
		}
	case UpdateMin:
		for i, u := range updates {
			values[i] = min(values[i], u)
		}
	default:
		for i, u := range updates {
			values[i] = max(values[i], u)
		}
	}
}
