package variable

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Resource is an op that names a piece of the session's state, and gives its handle.
type Resource interface{ ResourceName() string }

// Variable gives the handle of the session's variable of that name.
type Variable struct {
	Name string
	Desc graph.Desc
	// Ref says that the graph uses the handle as if it were the value. A pass puts in the reads.
	Ref bool
}

func (Variable) Spec() graph.Spec {
	return graph.Spec{Name: "Variable", Outputs: 1, Effect: graph.Stateful}
}

func (o Variable) ResourceName() string { return o.Name }

func (o Variable) Infer([]graph.Desc) []graph.Desc {
	if o.Ref {
		return kit.One(o.Desc)
	}
	return kit.One(kit.Holding(o.Desc))
}

func (o Variable) Run(c *op.Call) error {
	c.Set(0, op.Must(state.DeclareVariable(kit.EnvOf(c).Store, o.Name, o.Desc)))
	return nil
}

// VariableOf returns the variable behind a handle, or ends the running kernel.
func VariableOf(handle *tensor.Tensor) *state.Variable {
	return op.Must(state.Behind[state.Variable](handle, "a variable"))
}

// ReadVariable gives a variable's value, which later writes do not change. Input: the variable.
type ReadVariable struct{}

func (ReadVariable) Spec() graph.Spec {
	return graph.Spec{Name: "ReadVariable", Inputs: 1, Outputs: 1, Effect: graph.Stateful, Handles: 1}
}

func (ReadVariable) Infer(in []graph.Desc) []graph.Desc {
	if in[0].DType == tensor.Opaque {
		return kit.One(kit.Held(in[0]))
	}
	return kit.One(in[0].Like())
}

func (ReadVariable) Run(c *op.Call) error {
	return VariableOf(c.In(0)).Read(func(value *tensor.Tensor) { c.Set(0, value) })
}

// VariableIsSet tells whether a variable has a value. Input: the variable.
type VariableIsSet struct{}

func (VariableIsSet) Spec() graph.Spec {
	return graph.Spec{Name: "VariableIsSet", Inputs: 1, Outputs: 1, Effect: graph.Stateful, Handles: 1}
}

func (VariableIsSet) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Bool)) }

func (VariableIsSet) Run(c *op.Call) error {
	c.Set(0, kit.BoolScalar(VariableOf(c.In(0)).IsSet()))
	return nil
}

// AssignVariable replaces a variable's value. Inputs: the variable, the value.
type AssignVariable struct{}

func (AssignVariable) Spec() graph.Spec {
	return graph.Spec{Name: "AssignVariable", Inputs: 2, Effect: graph.SideEffect, Handles: 1}
}

func (AssignVariable) Run(c *op.Call) error { return VariableOf(c.In(0)).Assign(c.In(1)) }
