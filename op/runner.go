package op

import (
	"context"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/tensor"
)

// Eval runs one op outside any device, as a test of its kernel would.
func Eval(ctx context.Context, o Op, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	spec := o.Spec()
	if err := spec.CheckInputs(len(inputs)); err != nil {
		return nil, err
	}
	outputs := make([]*tensor.Tensor, spec.Outputs)
	call := Call{memory: memory.NewCache(nil, limit.Default)}
	if err := call.run(machine.Of(ctx), o, spec.Widen, inputs, outputs, 0); err != nil {
		return nil, err
	}
	return outputs, nil
}

// Runner runs kernels for gerun's own executors. Nothing else can make or use one: see Eval.
type Runner struct{ call Call }

// NewRunner returns a runner that allocates from cache.
func NewRunner(cache *memory.Cache) *Runner { return &Runner{Call{memory: cache}} }

// Run runs a kernel. Widen is its op's Spec.Widen, and bit i of spent says that nothing reads input i afterwards.
func (r *Runner) Run(env *machine.Env, kernel Kernel, widen bool, inputs, outputs []*tensor.Tensor, spent uint64) error {
	return r.call.run(env, kernel, widen, inputs, outputs, spent)
}

// run fills outputs, which come as nils, with one reference each. After an error they are nil again.
func (c *Call) run(env *machine.Env, kernel Kernel, widen bool, inputs, outputs []*tensor.Tensor, spent uint64) (err error) {
	c.env, c.inputs, c.outputs, c.spent = env, inputs, outputs, spent
	defer func() {
		if cause := recover(); cause != nil {
			err = recovered(cause)
		}
		c.finish(err != nil)
	}()
	for _, t := range inputs {
		if t != nil && t.Len() == 0 {
			Check(c.memory.CheckEmpty(t.DType(), t.Shape()))
		}
	}
	if widen && slices.ContainsFunc(inputs, isNarrow) {
		err = c.runWidened(kernel)
	} else {
		err = kernel.Run(c)
	}
	if unset := slices.Index(outputs, nil); err == nil && unset >= 0 {
		return fmt.Errorf("the kernel did not set output %d", unset)
	}
	return err
}

func recovered(cause any) error {
	if f, ok := cause.(failure); ok {
		return f.err
	}
	return fmt.Errorf("the kernel panicked: %v", cause)
}

func (c *Call) finish(failed bool) {
	for i, t := range c.outputs {
		if failed && t != nil {
			c.own(t)
			c.outputs[i] = nil
		}
	}
	for i, t := range c.owned {
		c.memory.Release(t)
		c.owned[i] = nil
	}
	c.owned = c.owned[:0]
}

func isNarrow(t *tensor.Tensor) bool {
	return t.DType() == tensor.Float16 || t.DType() == tensor.BFloat16
}

// runWidened runs a kernel in float32, and narrows its results.
func (c *Call) runWidened(kernel Kernel) error {
	narrow := c.inputs[slices.IndexFunc(c.inputs, isNarrow)].DType()
	c.inputs, c.spent = slices.Clone(c.inputs), 0
	for i, t := range c.inputs {
		if isNarrow(t) && !memory.IsHollow(t) {
			c.inputs[i] = c.Alloc(tensor.Float32, t.Shape()...)
			Check(memory.Convert(c.inputs[i], t))
		}
	}
	if err := kernel.Run(c); err != nil {
		return err
	}
	for i, t := range c.outputs {
		if t != nil && t.DType() == tensor.Float32 {
			Check(memory.Convert(c.Output(i, narrow, t.Shape()...), t))
		}
	}
	return nil
}
