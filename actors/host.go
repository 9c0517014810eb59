package actors

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// ErrInput matches the errors for feeds and output buffers that do not fit the plan.
var ErrInput = errors.New("bad input")

// checkFeeds lends the device the caller's tensors, in the order of the plan's inputs.
func (e *Executor) checkFeeds(given map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	feeds := make([]*tensor.Tensor, len(e.plan.Inputs))
	for i, input := range e.plan.Inputs {
		switch t := given[input.Name]; {
		case t == nil && input.Optional:
		case t == nil:
			return nil, fmt.Errorf("%w: %q needs a value, of %s", ErrInput, input.Name, input.Desc)
		case !input.Desc.Admits(t):
			return nil, fmt.Errorf("%w: %q must be %s, but is %s", ErrInput, input.Name, input.Desc, t)
		default:
			feeds[i] = memory.Borrow(t)
		}
	}
	return feeds, nil
}

// checkBuffers refuses what it can before the run has had any effect.
func (e *Executor) checkBuffers(into map[string]*tensor.Tensor) error {
	for name, buffer := range into {
		at := slices.IndexFunc(e.plan.Outputs, func(out graph.Output) bool { return out.Name == name })
		if at < 0 {
			return fmt.Errorf("%w: there is a buffer for %q, which is not an output", ErrInput, name)
		}
		if desc := e.plan.Outputs[at].Desc; buffer != nil && !desc.Admits(buffer) {
			return fmt.Errorf("%w: output %q is %s, but its buffer is %s", ErrInput, name, desc, buffer)
		}
	}
	return nil
}

// copyOut moves the outputs from the device's memory to the caller's.
func (e *Executor) copyOut(outputs []*tensor.Tensor, into map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	results, bytes := make([]*tensor.Tensor, len(outputs)), int64(0)
	for i, t := range outputs {
		name := e.plan.Outputs[i].Name
		switch buffer := into[name]; {
		case t.DType() == tensor.Opaque && (buffer != nil || !state.IsPlainList(t)):
			return nil, fmt.Errorf("output %q is not a plain tensor, but a handle or the like", name)
		case buffer == nil && memory.HasRoom(t):
			results[i] = t // a session's cache, which stays where it is
		case buffer == nil:
			bytes += memory.Size(t)
		case buffer.DType() != t.DType() || !buffer.Shape().Equal(t.Shape()):
			return nil, fmt.Errorf("%w: output %q is %s, but its buffer is %s", ErrInput, name, t, buffer)
		default:
			results[i] = buffer
			_ = tensor.Copy(buffer, t) // cannot fail with one type and shape
		}
	}
	// Megabytes of results, such as a decoder's caches, are worth sharing among the cores.
	if cores := e.cores.Count(); bytes >= 1<<20 && cores > 1 {
		e.cores.Split(len(outputs), (len(outputs)+cores-1)/cores, new(atomic.Bool), func(lo, hi int) { cloneMissing(results[lo:hi], outputs[lo:hi]) })
	} else {
		cloneMissing(results, outputs)
	}
	return results, nil
}

func cloneMissing(results, outputs []*tensor.Tensor) {
	for i, t := range outputs {
		if results[i] == nil {
			results[i] = t.Clone()
		}
	}
}
