// Package op says what an op is, built in or a user's: a spec and a kernel, and optionally
// shape inference, a cost, and work that is done once at compile time.
package op

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// Op is an op that computes. It is an immutable value, which any number of runs use at once.
type Op interface {
	graph.Op
	Kernel
}

// Kernel computes a node's outputs from its inputs.
type Kernel interface {
	// Run sets every output. It never writes to an input, except through Call.OutputOver.
	// Its error need not name the node or describe the inputs: the executor adds both.
	Run(c *Call) error
}

// Inferrer is an op that can tell something about its outputs before it runs.
type Inferrer interface {
	// Infer returns what holds for the outputs whenever the kernel succeeds. Passes rely on it, so when in
	// doubt it says less. It reports no errors, since the node may be in a branch that never runs.
	Infer(inputs []graph.Desc) []graph.Desc
}

// Coster is an op that does more than a pass over its outputs.
type Coster interface {
	// Cost estimates the floating-point operations of one run.
	Cost(inputs, outputs []graph.Desc) float64
}

// Preparer is an op that gains from seeing its constant inputs at compile time, as to pack weights.
type Preparer interface {
	// Prepare returns the kernel to run in the op's place, or nil. Absorbed lists the constant inputs whose
	// elements the kernel no longer needs. It gets them with only their type and shape.
	Prepare(inputs []graph.Desc) (kernel Kernel, absorbed []int)
}

// ErrEndOfSequence is what a kernel returns when its iterator has no more elements.
var ErrEndOfSequence = errors.New("the input sequence has ended")

// Absent is the constant that stands for an optional input which is left out before one which is given.
var Absent = tensor.Scalar(tensor.Object{})

// Elements estimates the size of a tensor. Unknown dimensions count as one.
func Elements(d graph.Desc) float64 {
	n := 1.0
	for _, dim := range d.Shape {
		if dim >= 0 {
			n *= float64(dim)
		}
	}
	return n
}
