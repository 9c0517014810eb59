package op

import (
	"context"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/tensor"
)

// Call is one run of a kernel. It and all tensors that it gives are valid only until the kernel returns,
// and only the kernel's own goroutine may use its methods.
//
// Its methods, and the functions Values and Must, return no errors. They end the kernel instead, which
// fails the node just as a returned error does.
type Call struct {
	env     *machine.Env
	memory  *memory.Cache
	inputs  []*tensor.Tensor
	outputs []*tensor.Tensor
	spent   uint64           // bit i: nothing reads input i after this call
	owned   []*tensor.Tensor // released when the kernel returns
	inner   *Call            // for Apply
}

// Context ends when the run is cancelled.
func (c *Call) Context() context.Context { return c.env }

// Inputs returns all inputs.
func (c *Call) Inputs() []*tensor.Tensor { return c.inputs }

// In returns input i, or nil if it is optional and was left out.
func (c *Call) In(i int) *tensor.Tensor {
	if i >= len(c.inputs) || c.inputs[i] == Absent {
		return nil
	}
	return c.inputs[i]
}

// Alloc returns a tensor in device memory. Its elements are arbitrary until written.
func (c *Call) Alloc(dtype tensor.DType, shape ...int) *tensor.Tensor {
	return c.own(Must(c.memory.Alloc(dtype, shape)))
}

// View returns a tensor that shows t's elements from offset on, under another shape, without copying.
func (c *Call) View(t *tensor.Tensor, offset int, shape ...int) *tensor.Tensor {
	return c.own(Must(c.memory.View(t, offset, shape)))
}

// Output allocates output i. Its elements are arbitrary until written.
func (c *Call) Output(i int, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := Must(c.memory.Alloc(dtype, shape))
	c.put(i, t)
	return t
}

// OutputOver is Output, but reuses the memory of an input with that type and shape if nothing else will read it.
// The kernel must read each element of that input before it writes the same element of the output.
func (c *Call) OutputOver(i int, dtype tensor.DType, shape tensor.Shape, inputs ...int) *tensor.Tensor {
	for _, in := range inputs {
		if c.spent>>in&1 == 0 {
			continue
		}
		if t := c.inputs[in]; t.DType() == dtype && t.Shape().Equal(shape) && memory.Pooled(t) && memory.Exclusive(t) {
			c.put(i, memory.Retain(t))
			return t
		}
	}
	return c.Output(i, dtype, shape...)
}

// Set makes t output i. It may be an input, a tensor from this call, or one that is never written again.
func (c *Call) Set(i int, t *tensor.Tensor) {
	if at := slices.Index(c.owned, t); at >= 0 {
		c.owned = slices.Delete(c.owned, at, at+1)
	} else {
		memory.Retain(t)
	}
	c.put(i, t)
}

// Keep returns a tensor equal to t that stays valid after the kernel returns. It must not be written.
func (c *Call) Keep(t *tensor.Tensor) *tensor.Tensor { return memory.Keep(t) }

// Apply runs another op as a part of this one, and returns its first output.
func (c *Call) Apply(o Op, inputs ...*tensor.Tensor) *tensor.Tensor {
	return c.ApplyAll(o, inputs...)[0]
}

// ApplyAll is Apply for all outputs.
func (c *Call) ApplyAll(o Op, inputs ...*tensor.Tensor) []*tensor.Tensor {
	spec := o.Spec()
	Check(spec.CheckInputs(len(inputs)))
	outputs := make([]*tensor.Tensor, spec.Outputs)
	Check(c.nested().run(c.env, o, spec.Widen, inputs, outputs, 0))
	c.owned = append(c.owned, outputs...)
	return outputs
}

func (c *Call) nested() *Call {
	if c.inner == nil {
		c.inner = &Call{memory: c.memory}
	}
	return c.inner
}

func (c *Call) own(t *tensor.Tensor) *tensor.Tensor {
	c.owned = append(c.owned, t)
	return t
}

func (c *Call) put(i int, t *tensor.Tensor) {
	if previous := c.outputs[i]; previous != nil {
		c.own(previous)
	}
	c.outputs[i] = t
}

// failure carries an error from the middle of a kernel to its executor.
type failure struct{ err error }

// Check ends the running kernel with err, unless that is nil. Use it only inside a kernel.
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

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
