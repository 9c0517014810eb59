package runner

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/tensor"
)

// InputNames returns the model's name for each of n's data inputs. That is "" for one that was made for
// n itself, and for a constant that stands for several equal ones.
func InputNames(n *graph.Node) []string {
	names := make([]string, len(n.Inputs()))
	for i, p := range n.Inputs() {
		switch source := p.Node.Origin(); {
		case source == n.Origin() || graph.Is[graph.Const](p.Node) && len(p.Node.Origins) > 1:
		case p.Index > 0:
			names[i] = fmt.Sprintf("%s:%d", source.Name, p.Index)
		default:
			names[i] = source.Name
		}
	}
	return names
}

// NodeError returns the error of a node that was given the inputs, whose names are from InputNames.
func NodeError(node graph.Origin, err error, names []string, inputs []*tensor.Tensor) error {
	const mostDescribed = 8
	e := &graph.NodeError{Node: node.Name, Op: node.Op, Err: err}
	for i, t := range inputs[:min(len(inputs), mostDescribed)] {
		if t != nil && t.DType() != tensor.Opaque {
			name := fmt.Sprintf("input %d", i)
			if names[i] != "" {
				name = quote.Name(names[i])
			}
			e.Inputs = append(e.Inputs, name+" is "+t.String())
		}
	}
	return e
}
