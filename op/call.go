package op

import (
	"context"
	"fmt"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Call is one run of a kernel. It and all tensors that it gives are valid only until the kernel returns,
// and only the kernel's own goroutine may use its methods.
//
// Its methods, and the functions Values and Must, return no errors. They end the kernel instead, which
// fails the node just as a returned error does.
type Call runenv.Frame

func (c *Call) frame() *runenv.Frame { return (*runenv.Frame)(c) }

// Context ends when the run is cancelled or fails, or its program is closed.
func (c *Call) Context() context.Context { return c.frame().Env() }

// Inputs returns all inputs.
func (c *Call) Inputs() []*tensor.Tensor { return c.frame().Inputs() }

// In returns input i, or nil if it is optional and was left out.
func (c *Call) In(i int) *tensor.Tensor {
	if inputs := c.Inputs(); i < len(inputs) && inputs[i] != Absent {
		return inputs[i]
	}
	return nil
}

// Alloc returns a tensor in device memory. Its elements are arbitrary until written.
func (c *Call) Alloc(dtype tensor.DType, shape ...int) *tensor.Tensor {
	return c.frame().Own(c.frame().Alloc(dtype, shape))
}

// View returns a tensor that shows t's elements from offset on, under another shape, without copying.
func (c *Call) View(t *tensor.Tensor, offset int, shape ...int) *tensor.Tensor {
	return c.frame().Own(c.frame().View(t, offset, shape))
}

// Output allocates output i. Its elements are arbitrary until written.
func (c *Call) Output(i int, dtype tensor.DType, shape ...int) *tensor.Tensor {
	return c.frame().Put(i, c.frame().Alloc(dtype, shape))
}

// OutputOver is Output, but reuses the memory of an input with that type and shape if nothing else will read it.
// The kernel must read each element of that input before it writes the same element of the output.
func (c *Call) OutputOver(i int, dtype tensor.DType, shape tensor.Shape, inputs ...int) *tensor.Tensor {
	for _, in := range inputs {
		if !c.frame().Overwritable(in) {
			continue
		}
		if t := c.Inputs()[in]; t.DType() == dtype && t.Shape().Equal(shape) {
			return c.frame().Put(i, memory.Retain(t))
		}
	}
	return c.Output(i, dtype, shape...)
}

// Set makes t output i. It may be an input, a tensor from this call, or one that is never written again.
func (c *Call) Set(i int, t *tensor.Tensor) { c.frame().Put(i, c.frame().Claim(t)) }

// Keep returns a tensor equal to t that stays valid after the kernel returns. It must not be written.
func (c *Call) Keep(t *tensor.Tensor) *tensor.Tensor { return memory.Keep(t) }

// Apply runs another op as a part of this one, and returns its first output.
func (c *Call) Apply(o Op, inputs ...*tensor.Tensor) *tensor.Tensor {
	return c.ApplyAll(o, inputs...)[0]
}

// ApplyAll is Apply for all outputs.
func (c *Call) ApplyAll(o Op, inputs ...*tensor.Tensor) []*tensor.Tensor {
	outputs := Must(run(c.frame().Inner(), c.frame().Env(), o, inputs))
	for _, t := range outputs {
		c.frame().Own(t)
	}
	return outputs
}

// Eval runs one op outside any device, as a test of its kernel would.
func Eval(ctx context.Context, o Op, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	env := runenv.Of(ctx)
	return run(runenv.NewFrame(memory.NewCache(nil, env.Limits)), env, o, inputs)
}

func run(frame *runenv.Frame, env *runenv.Env, o Op, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	spec := o.Spec()
	if err := spec.CheckInputs(len(inputs)); err != nil {
		return nil, err
	}
	outputs := make([]*tensor.Tensor, spec.Outputs)
	if err := frame.Run(env, spec.Widen, inputs, outputs, 0, func() error { return o.Run((*Call)(frame)) }); err != nil {
		return nil, err
	}
	return outputs, nil
}

// Check ends the running kernel with err, unless that is nil. Use it only inside a kernel.
func Check(err error) { runenv.Check(err) }

// Must returns value, or ends the running kernel with err.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Values returns t's elements, or ends the running kernel if they are not of type T.
func Values[T tensor.Element](t *tensor.Tensor) []T { return Must(tensor.Data[T](t)) }

// Value returns t's only element, or ends the running kernel if it has another type or size.
func Value[T tensor.Element](t *tensor.Tensor) T {
	values := Values[T](t)
	if len(values) != 1 {
		Check(fmt.Errorf("want a single value, got %s", t))
	}
	return values[0]
}
