package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// describe infers the types and shapes of the nodes that one mapping added, for the mappings that follow.
func (f *file) describe(last *graph.Node) {
	// Not by recursion, since an op with many inputs becomes a long chain.
	type visit struct {
		node *graph.Node
		next int // of its inputs
	}
	var path []visit
	enter := func(n *graph.Node) {
		if !f.described[n] && n.Op.Spec().CheckInputs(len(n.Inputs())) == nil { // a failed mapping's nodes have no inputs
			f.described[n], path = true, append(path, visit{node: n})
		}
	}
	for enter(last); len(path) > 0; {
		if top := &path[len(path)-1]; top.next < len(top.node.Inputs()) {
			top.next++
			enter(top.node.In(top.next - 1).Node)
		} else {
			infer(top.node)
			path = path[:len(path)-1]
		}
	}
}

func infer(n *graph.Node) {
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
