// Package runner calls a node's kernel, and describes its failure.
package runner

import (
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Runner runs one kernel at a time.
type Runner struct{ frame *runenv.Frame }

// New returns a runner that allocates from cache.
func New(cache *memory.Cache) Runner { return Runner{runenv.NewFrame(cache)} }

// Run is runenv.Frame.Run for an op's kernel.
func (r Runner) Run(env *runenv.Env, kernel op.Kernel, widen bool, inputs, outputs []*tensor.Tensor, spent uint64) error {
	return r.frame.Run(env, widen, inputs, outputs, spent, func() error { return kernel.Run((*op.Call)(r.frame)) })
}

// Forget is runenv.Frame.Forget.
func (r Runner) Forget() { r.frame.Forget() }
