package wire

import (
	"errors"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// Failure is an error on its way to the driver, where errors.Is and errors.As must find in it what they would have at home.
type Failure struct {
	Text string
	// Kinds are keys of kinds.
	Kinds  []string `json:",omitzero"`
	Misfit bool     `json:",omitzero"`
	Node   *Node    `json:",omitzero"`
}

// Node is a gerun.NodeError.
type Node struct {
	Name, Op, Cause string
	Inputs          []string
}

var kinds = map[string]error{
	"input": gerun.ErrInput, "limit": gerun.ErrLimit, "unsupported": gerun.ErrUnsupported,
	"end": gerun.ErrEndOfSequence, "busy": gerun.ErrBusy,
}

// FailureOf returns nil for no error.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	f := &Failure{Text: err.Error()}
	for kind, target := range kinds {
		if errors.Is(err, target) {
			f.Kinds = append(f.Kinds, kind)
		}
	}
	_, f.Misfit = errors.AsType[*runenv.MisfitError](err)
	if node, ok := errors.AsType[*gerun.NodeError](err); ok {
		f.Node = &Node{Name: node.Node, Op: node.Op, Cause: node.Err.Error(), Inputs: node.Inputs}
	}
	return f
}

// Err returns nil for no failure.
func (f *Failure) Err() error {
	if f == nil {
		return nil
	}
	var causes []error
	for kind, target := range kinds {
		if slices.Contains(f.Kinds, kind) {
			causes = append(causes, target)
		}
	}
	if f.Misfit {
		causes = append(causes, runenv.Misfit("%s", f.Text))
	}
	if n := f.Node; n != nil {
		causes = []error{&gerun.NodeError{Node: n.Name, Op: n.Op, Inputs: n.Inputs, Err: &retold{n.Cause, causes}}}
	}
	return &retold{f.Text, causes}
}

type retold struct {
	text   string
	causes []error
}

func (e *retold) Error() string   { return e.text }
func (e *retold) Unwrap() []error { return e.causes }
