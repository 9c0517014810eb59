package gerun

import (
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/op"
)

// Errors to tell apart with errors.Is.
var (
	// ErrInput is for a feed or an output buffer that does not fit the program, and for an index or a length in a feed that a node refuses.
	ErrInput = actors.ErrInput
	// ErrLimit is for a model or an input that is past one of the Limits, or past the device's memory.
	ErrLimit = limit.ErrExceeded
	// ErrUnsupported is for a model that needs an op which gerun does not have.
	ErrUnsupported = graph.ErrUnsupported
	// ErrEndOfSequence is for a run that found an iterator's data exhausted.
	ErrEndOfSequence = op.ErrEndOfSequence
	// ErrBusy is for a run that the device turned away, because its queue is full or has stalled. The run had no effect.
	ErrBusy = device.ErrBusy
	// ErrClosed is for a run of a program that is closed.
	ErrClosed = device.ErrClosed
)

// NodeError is the failure of one of the model's nodes. Find it with errors.As.
type NodeError = graph.NodeError
