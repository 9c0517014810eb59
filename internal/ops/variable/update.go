package variable

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// UpdateInPlace calls change with a variable's value, for it to write in place.
func UpdateInPlace(handle *tensor.Tensor, change func(value *tensor.Tensor)) error {
	return state.Update([]*state.Variable{VariableOf(handle)}, func(values []*tensor.Tensor) { change(values[0]) })
}

// UpdateVariable changes every element of a variable. Inputs: the variable, and values of its shape.
type UpdateVariable struct{ How indexing.Update }

func (UpdateVariable) Spec() graph.Spec {
	return graph.Spec{Name: "UpdateVariable", Inputs: 2, Effect: graph.SideEffect, Handles: 1}
}

func (o UpdateVariable) Run(c *op.Call) error {
	return UpdateInPlace(c.In(0), func(value *tensor.Tensor) {
		if !value.Shape().Equal(c.In(1).Shape()) {
			op.Check(fmt.Errorf("the variable is %s, but its update is %s", value, c.In(1)))
		}
		indexing.UpdateAll(c, value, c.In(1), o.How)
	})
}

// ScatterVariable changes some rows of a variable. Inputs: the variable, the indices, and a row for
// each index or one scalar for all. An index that occurs twice is applied twice.
type ScatterVariable struct {
	How indexing.Update
	// ND has the last axis of the indices address several axes of the variable.
	ND bool
}

func (ScatterVariable) Spec() graph.Spec {
	return graph.Spec{Name: "ScatterVariable", Inputs: 3, Effect: graph.SideEffect, Handles: 1}
}

func (o ScatterVariable) Run(c *op.Call) error {
	return UpdateInPlace(c.In(0), func(value *tensor.Tensor) {
		indexing.Scatter{How: o.How, ND: o.ND, VectorOfRows: true, NoNegative: true}.Apply(c, value, c.In(1), c.In(2))
	})
}

// AssignSlice replaces a strided slice of a variable. Its inputs are those of array.StridedSliceUpdate, with the variable first.
type AssignSlice struct{ array.SliceMasks }

func (AssignSlice) Spec() graph.Spec {
	return graph.Spec{Name: "AssignSlice", Inputs: 5, Effect: graph.SideEffect, Handles: 1}
}

func (o AssignSlice) Run(c *op.Call) error {
	return UpdateInPlace(c.In(0), func(value *tensor.Tensor) { o.Overwrite(c, value) })
}
