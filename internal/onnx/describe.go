package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// describe infers the types and shapes of the nodes that one mapping added, for the mappings that follow.
func (f *file) describe(n *graph.Node) {
	if f.described[n] || n.Op.Spec().CheckInputs(len(n.Inputs())) != nil { // a failed mapping's nodes have no inputs
		return
	}
	f.described[n] = true
	for _, p := range n.Inputs() {
		f.describe(p.Node)
	}
	switch o := n.Op.(type) {
	case graph.Identity, graph.Tuple:
		n.SetDescs(n.InputDescs()...)
	case graph.If:
		n.SetDescs(resultTypes(o.Then, o.Else)...)
	case graph.While:
		n.SetDescs(resultTypes(o.Body)...)
	case graph.Call:
		n.SetDescs(resultTypes(o.Body)...)
	case op.Inferrer:
		n.SetDescs(o.Infer(n.InputDescs())...)
	}
}

// resultTypes describes the element type of each result on which the functions agree.
func resultTypes(functions ...*graph.Function) []graph.Desc {
	descs := make([]graph.Desc, functions[0].Results)
	for i, f := range functions {
		for result, n := range graph.NodesOf[graph.Retval](f.Graph) {
			if dtype := n.In(0).Desc().DType; i == 0 || descs[result].DType == dtype {
				descs[result].DType = dtype
			} else {
				descs[result].DType = tensor.Unknown
			}
		}
	}
	return descs
}
