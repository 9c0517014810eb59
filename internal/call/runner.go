// Package call runs kernels for the executors, and estimates their work.
package call

import (
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Runner runs one kernel at a time.
type Runner struct{ frame *machine.Frame }

// NewRunner returns a runner that allocates from cache.
func NewRunner(cache *memory.Cache) Runner { return Runner{machine.NewFrame(cache)} }

// Run is machine.Frame.Run for an op's kernel.
func (r Runner) Run(env *machine.Env, kernel op.Kernel, widen bool, inputs, outputs []*tensor.Tensor, spent uint64) error {
	return r.frame.Run(env, widen, inputs, outputs, spent, func() error { return kernel.Run((*op.Call)(r.frame)) })
}

// Forget is machine.Frame.Forget.
func (r Runner) Forget() { r.frame.Forget() }
