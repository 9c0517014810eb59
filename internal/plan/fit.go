package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// ErrInput matches the errors for feeds and output buffers that do not fit the plan.
var ErrInput = errors.New("bad input")

// Check refuses a feed, which may be nil, that does not fit.
func (in *Input) Check(t *tensor.Tensor) error {
	switch {
	case t == nil && !in.Optional:
		return fmt.Errorf("%w: %q needs a value, of %s", ErrInput, in.Name, in.Desc)
	case t != nil && !in.Desc.Admits(t):
		return fmt.Errorf("%w: %q must be %s, but is %s", ErrInput, in.Name, in.Desc, t)
	}
	return nil
}

// CheckBuffers refuses what it can before the run has had any effect.
func (p *Plan) CheckBuffers(into map[string]*tensor.Tensor) error {
	for name, buffer := range into {
		at := slices.IndexFunc(p.Outputs, func(out graph.Output) bool { return out.Name == name })
		if at < 0 {
			return fmt.Errorf("%w: there is a buffer for %q, which is not an output", ErrInput, name)
		}
		if desc := p.Outputs[at].Desc; buffer != nil && !desc.Admits(buffer) {
			return fmt.Errorf("%w: output %q is %s, but its buffer is %s", ErrInput, name, desc, buffer)
		}
	}
	return nil
}

// Fill copies an output to the caller's buffer for it.
func Fill(buffer, output *tensor.Tensor, name string) error {
	if buffer.DType() != output.DType() || !buffer.Shape().Equal(output.Shape()) {
		return fmt.Errorf("%w: output %q is %s, but its buffer is %s", ErrInput, name, output, buffer)
	}
	return tensor.Copy(buffer, output)
}
