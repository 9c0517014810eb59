package graph

import (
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
	message := fmt.Sprintf("node %q (%s): %v", e.Node, e.Op, e.Err)
	if len(e.Inputs) > 0 {
		message += ": " + strings.Join(e.Inputs, ", ")
	}
	return message
}

// Unwrap returns the cause.
func (e *NodeError) Unwrap() error { return e.Err }

// Wrap returns a *NodeError that blames n.
func (n *Node) Wrap(err error) error {
	origin := n.Origin()
	return &NodeError{Node: origin.Name, Op: origin.Op, Err: err}
}

// Errorf is Wrap with a formatted cause.
func (n *Node) Errorf(format string, args ...any) error { return n.Wrap(fmt.Errorf(format, args...)) }
