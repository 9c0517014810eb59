package graph

import (
	"errors"
	"fmt"
	"strings"
)

// NodeError is a failure of one node, under the name and op that it has in the model.
type NodeError struct {
	Node, Op string
	// Inputs describes what the node was given, as in "x is float32[1,100]". It is empty before the node runs.
	Inputs []string
	Err    error
}

func (e *NodeError) Error() string {
	message := fmt.Sprintf("node %q (%s): %v", e.Node, quoteOdd(e.Op), e.Err)
	if len(e.Inputs) > 0 {
		message += ": " + strings.Join(e.Inputs, ", ")
	}
	return message
}

// Unwrap returns the cause.
func (e *NodeError) Unwrap() error { return e.Err }

// Wrap returns a *NodeError that names n.
func (n *Node) Wrap(err error) error {
	origin := n.Origin()
	return &NodeError{Node: origin.Name, Op: origin.Op, Err: err}
}

// Errorf is Wrap with a formatted cause.
func (n *Node) Errorf(format string, args ...any) error { return n.Wrap(fmt.Errorf(format, args...)) }

// CheckSupport returns an error that lists every Unsupported node of g and of the functions that it holds.
// Nodes with the same op and cause share a line.
func (g *Graph) CheckSupport() error {
	type problem struct{ op, cause string }
	var first []*Node
	counts := map[problem]int{}
	problemOf := func(n *Node) (problem, error) {
		reason := n.Op.(Unsupported).Reason()
		return problem{n.Origin().Op, reason.Error()}, reason
	}
	for _, body := range g.WithFunctions() {
		for _, n := range NodesOf[Unsupported](body) {
			p, _ := problemOf(n)
			counts[p]++
			if counts[p] == 1 {
				first = append(first, n)
			}
		}
	}
	var errs []error
	for _, n := range first {
		p, reason := problemOf(n)
		if counts[p] > 1 {
			reason = fmt.Errorf("%w (and %d more like it)", reason, counts[p]-1)
		}
		errs = append(errs, n.Wrap(reason))
	}
	return errors.Join(errs...)
}
