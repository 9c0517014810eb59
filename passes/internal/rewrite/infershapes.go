package rewrite

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// InferShapes records what is certain about each tensor. It first assumes that a loop variable keeps the shape
// that it enters with, and weakens that until the loop's body agrees.
func InferShapes(g *graph.Graph, _ *Env) error {
	// Loops whose variables feed each other could take a round for each; after these, assume nothing.
	const mostRounds = 8
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	assumed, shapes := map[*graph.Node]graph.Desc{}, PartialShapes{}
	for round, changed := 0, true; changed; round++ {
		for _, n := range nodes {
			if !analysis.IsLoopMerge(n) {
				shapes.Infer(n)
				continue
			}
			d := joinInputs(n, false)
			if earlier, ok := assumed[n]; ok {
				d = join(d, earlier)
			}
			if round >= mostRounds {
				d = graph.Desc{}
			}
			assumed[n] = d
			n.SetDescs(d, graph.Describe(tensor.Int32))
		}
		changed = false
		for n, d := range assumed {
			assumed[n] = join(d, joinInputs(n, true))
			changed = changed || !sameDesc(assumed[n], d)
		}
	}
	if sink := g.Sink(); sink != nil {
		DescribeOutputs(sink)
	}
	return nil
}

// Infer describes n's outputs from its inputs. It leaves the Merge of a loop as it is.
func Infer(n *graph.Node) {
	if n.Op.Spec().CheckInputs(len(n.Inputs())) != nil {
		return
	}
	switch o := n.Op.(type) {
	case graph.Input:
		if len(n.Inputs()) > 0 {
			n.SetDescs(join(o.Desc, n.In(0).Desc()))
		} else {
			n.SetDescs(o.Desc)
		}
	case graph.Identity, graph.Tuple, graph.MemcpyAsync, graph.MemcpyAddrAsync, graph.Exit:
		n.SetDescs(n.InputDescs()...)
	case graph.Enter, graph.NextIteration:
		n.SetDescs(n.In(0).Desc())
	case graph.Switch:
		n.SetDescs(n.In(0).Desc(), n.In(0).Desc())
	case graph.Merge, graph.StreamMerge:
		if !analysis.IsLoopMerge(n) {
			n.SetDescs(joinInputs(n, false), graph.Describe(tensor.Int32))
		}
	case op.Inferrer:
		n.SetDescs(inferSafely(o, n.InputDescs())...)
	default:
		n.SetDescs()
	}
}

// inferSafely learns nothing from an op whose inputs make no sense to it. Its kernel will say what is wrong, if it ever runs.
func inferSafely(o op.Inferrer, inputs []graph.Desc) (outputs []graph.Desc) {
	defer func() {
		if recover() != nil {
			outputs = nil
		}
	}()
	return o.Infer(inputs)
}

// joinInputs describes any of a Merge's inputs, with or without the back edges.
func joinInputs(merge *graph.Node, backEdges bool) graph.Desc {
	var joined *graph.Desc
	for _, p := range merge.Inputs() {
		if backEdges || !graph.Is[graph.NextIteration](p.Node) {
			d := p.Desc()
			if joined == nil {
				joined = &d
			}
			*joined = join(*joined, d)
		}
	}
	if joined == nil {
		return graph.Desc{}
	}
	return *joined
}

// join returns what two descriptions have in common, values aside.
func join(a, b graph.Desc) graph.Desc {
	var d graph.Desc
	if a.DType == b.DType {
		d.DType = a.DType
	}
	d.Ranked = a.Ranked && a.Rank() == b.Rank()
	if d.Ranked {
		d.Shape = slices.Clone(a.Shape)
		for i := range d.Shape {
			if b.Shape[i] != d.Shape[i] {
				d.Shape[i] = -1
			}
		}
	}
	if a.Holds != nil && b.Holds != nil {
		held := join(*a.Holds, *b.Holds)
		d.Holds = &held
	}
	return d
}

func sameDesc(a, b graph.Desc) bool {
	if a.DType != b.DType || a.Ranked != b.Ranked || !a.Shape.Equal(b.Shape) || (a.Holds == nil) != (b.Holds == nil) {
		return false
	}
	return a.Holds == nil || sameDesc(*a.Holds, *b.Holds)
}

func DescribeOutputs(sink *graph.Node) {
	outputs := slices.Clone(sink.Op.(graph.NetOutput).Outputs)
	for i, p := range sink.Inputs() {
		outputs[i].Desc = p.Desc().Like()
	}
	sink.Op = graph.NetOutput{Outputs: outputs}
}
