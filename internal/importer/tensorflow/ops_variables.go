package tensorflow

import (
	"path"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/tensor"
)

func init() {
	isSet := direct(variable.VariableIsSet{}, "dtype")
	family := table{
		"Variable":              declareVariable,
		"VariableV2":            declareVariable,
		"VarHandleOp":           declareVariable,
		"ReadVariableOp":        direct(variable.ReadVariable{}, "dtype"),
		"IsVariableInitialized": isSet,
		"VarIsInitializedOp":    isSet,
		"DisableCopyOnRead":     discard(),

		"Assign":              givingRef(assignRef),
		"AssignAdd":           givingRef(direct(variable.UpdateVariable{How: indexing.UpdateAdd})),
		"AssignSub":           givingRef(direct(variable.UpdateVariable{How: indexing.UpdateSub})),
		"AssignVariableOp":    direct(variable.AssignVariable{}, "dtype", "validate_shape"),
		"AssignAddVariableOp": direct(variable.UpdateVariable{How: indexing.UpdateAdd}, "dtype"),
		"AssignSubVariableOp": direct(variable.UpdateVariable{How: indexing.UpdateSub}, "dtype"),

		"VariableShape": func(n *node) []graph.Port {
			return n.Emit(array.Shape{Type: n.dtype("out_type", tensor.Int32)}, n.variableValue())
		},
		"ResourceGather": func(n *node) []graph.Port {
			n.Ignore("validate_indices")
			return n.Emit(indexing.Gather{BatchDims: n.Integer("batch_dims", 0), NoNegative: true}, n.variableValue(), n.In(1))
		},
		"ResourceGatherNd": func(n *node) []graph.Port {
			return n.Emit(indexing.GatherND{NoNegative: true}, n.variableValue(), n.In(1))
		},
	}
	addBothForms(family, "StridedSliceAssign", func(n *node) []graph.Port { return n.As(variable.AssignSlice{SliceMasks: n.sliceMasks()}) })
	for name, how := range map[string]indexing.Update{
		"Update": indexing.UpdateSet, "Add": indexing.UpdateAdd, "Sub": indexing.UpdateSub, "Mul": indexing.UpdateMul,
		"Div": indexing.UpdateDiv, "Min": indexing.UpdateMin, "Max": indexing.UpdateMax,
	} {
		addBothForms(family, "Scatter"+name, direct(variable.ScatterVariable{How: how}, "dtype"))
		if how != indexing.UpdateMul && how != indexing.UpdateDiv {
			addBothForms(family, "ScatterNd"+name, func(n *node) []graph.Port {
				n.refuseBadIndices()
				return n.As(variable.ScatterVariable{How: how, ND: true})
			})
		}
	}
	register(family)
}

// addBothForms maps an op that changes a ref variable, and its twin for resource variables.
func addBothForms(t table, name string, m mapping) { t[name], t["Resource"+name] = givingRef(m), m }

// givingRef has an op that changes a ref variable pass that variable on.
func givingRef(m mapping) mapping {
	return func(n *node) []graph.Port {
		m(n)
		return []graph.Port{n.In(0)}
	}
}

// stateName returns the name under which the session keeps the node's object.
func (n *node) stateName() string {
	const anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347" // what TensorFlow writes for "shared with nothing"
	container, shared := n.Text("container", ""), n.Text("shared_name", "")
	if shared == "" || shared == anonymous {
		return n.Name()
	}
	if container == "" {
		return shared
	}
	return path.Join(container, shared)
}

func declareVariable(n *node) []graph.Port {
	n.Ignore("debug_name", "allowed_devices")
	d := n.desc(n.dtype("dtype", tensor.Unknown), "shape")
	if n.def.GetOp() == "Variable" && d.Rank() == 0 {
		d.Ranked = false // this op writes an unknown shape like a scalar's
	}
	return n.As(variable.Variable{Name: n.stateName(), Desc: d, Ref: n.def.GetOp() != "VarHandleOp"})
}

func assignRef(n *node) []graph.Port {
	if !n.Flag("validate_shape", true) {
		forgetShape(n.In(0))
	}
	return n.As(variable.AssignVariable{})
}

// forgetShape lets the ref variable that a port leads back to take any shape.
func forgetShape(p graph.Port) {
	const farthest = 1000 // many nodes may look up one long chain, and one that is broken may lead round a loop
	for steps := 0; steps < farthest && len(p.Node.Inputs()) > 0 && !graph.Is[graph.Merge](p.Node); steps++ {
		p = p.Node.In(0)
	}
	if v, ok := p.Node.Op.(variable.Variable); ok {
		v.Desc = graph.Desc{DType: v.Desc.DType}
		p.Node.Op = v
	}
}

func (n *node) variableValue() graph.Port {
	n.Ignore("dtype")
	return n.Add(variable.ReadVariable{}, n.In(0))
}
