package actors

import (
	"fmt"
	"sync/atomic"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// ErrInput matches the errors for feeds and output buffers that do not fit the plan.
var ErrInput = plan.ErrInput

// checkFeeds lends the device the caller's tensors, in the order of the plan's inputs.
func (e *Executor) checkFeeds(given map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	feeds := make([]*tensor.Tensor, len(e.plan.Inputs))
	for i := range e.plan.Inputs {
		input := &e.plan.Inputs[i]
		t := given[input.Name]
		if err := input.Check(t); err != nil {
			return nil, err
		}
		if t != nil {
			feeds[i] = memory.Borrow(t)
		}
	}
	return feeds, nil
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
		default:
			results[i] = buffer
			if err := plan.Fill(buffer, t, name); err != nil {
				return nil, err
			}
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
