// Package limit holds the bounds on what a model may ask for.
package limit

import (
	"errors"
	"fmt"
)

// ErrExceeded matches every *Error.
var ErrExceeded = errors.New("limit exceeded")

// MostDimensions bounds a shape, whose length a chain of ops can double at each step. It is TensorFlow's own bound.
const MostDimensions = 254

// Limits are the bounds in force. A zero field stands for its default.
type Limits struct {
	TensorBytes int64 // the size of one tensor
	Nodes       int   // nodes in a graph, after its functions are expanded
	Nesting     int   // depth of functions, branches and loops inside each other
}

// Default holds the bounds that apply unless the user raises them.
var Default = Limits{TensorBytes: 2 << 30, Nodes: 2_000_000, Nesting: 100}

// OrDefault fills in the fields that are zero.
func (l Limits) OrDefault() Limits {
	if l.TensorBytes == 0 {
		l.TensorBytes = Default.TensorBytes
	}
	if l.Nodes == 0 {
		l.Nodes = Default.Nodes
	}
	if l.Nesting == 0 {
		l.Nesting = Default.Nesting
	}
	return l
}

// CheckTensor refuses count elements of the given size if they are too many for one tensor.
func (l Limits) CheckTensor(count, elementSize int) error {
	if int64(count) > l.TensorBytes/int64(max(elementSize, 1)) {
		return &Error{What: "bytes in one tensor", Limit: l.TensorBytes, Flag: "--max-tensor-bytes"}
	}
	return nil
}

// CheckTotal refuses what is not a tensor, but may together take no more bytes than one.
func (l Limits) CheckTotal(bytes int64, what string) error {
	if bytes > l.TensorBytes {
		return &Error{What: "bytes in " + what, Limit: l.TensorBytes, Flag: "--max-tensor-bytes"}
	}
	return nil
}

// CheckEmpty refuses the shape of an empty tensor that would be too large if its zeros were ones.
// Kernels loop over the other dimensions, and size their scratch by them.
func (l Limits) CheckEmpty(shape []int, elementSize int) error {
	count := 1
	for _, size := range shape {
		count *= max(size, 1)
	}
	if err := l.CheckTensor(count, elementSize); err != nil {
		return fmt.Errorf("empty, but its other dimensions are %w", err)
	}
	return nil
}

// Weight is what a node with that many edges counts as among the nodes, since its edges take room too.
func Weight(edges int) int { return 1 + edges/8 }

// CheckNodes refuses a graph of too many nodes.
func (l Limits) CheckNodes(count int) error {
	if count > l.Nodes {
		return &Error{What: "nodes", Limit: int64(l.Nodes), Flag: "--max-nodes"}
	}
	return nil
}

// CheckNesting refuses functions, branches and loops that nest too deeply.
func (l Limits) CheckNesting(depth int) error {
	if depth > l.Nesting {
		return &Error{What: "levels of nesting", Limit: int64(l.Nesting), Flag: "--max-nesting"}
	}
	return nil
}

// Error reports a refusal, with the flag that raises the limit.
type Error struct {
	What  string
	Limit int64
	Flag  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("past the limit of %d %s (raise it with %s)", e.Limit, e.What, e.Flag)
}

// Is makes the error match ErrExceeded.
func (e *Error) Is(target error) bool { return target == ErrExceeded }
