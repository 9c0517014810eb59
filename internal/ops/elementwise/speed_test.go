package elementwise_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// rerun returns a function that runs a case as a stream would, on memory that it has used before.
func rerun(t testing.TB, c Case) func() {
	cache := memory.NewCache(&memory.Pool{}, limit.Default)
	runner, env, outputs, widen := runner.New(cache), runenv.NewEnv(t.Context()), make(Tensors, 1), c.Op.Spec().Widen
	return func() {
		if err := runner.Run(env, c.Op, widen, c.In, outputs, 0); err != nil {
			t.Fatal(err)
		}
		cache.Release(outputs[0])
		outputs[0] = nil
	}
}

func elementwiseWorkloads() []Case {
	count, number, scores := Scalar[int32](3), Scalar[float32](3), Eighths(4, 64, 64)
	return []Case{
		{Op: elementwise.Binary{Fn: elementwise.Add}, In: Tensors{count, count}},
		{Op: elementwise.Binary{Fn: elementwise.Less}, In: Tensors{count, count}},
		{Op: elementwise.Binary{Fn: elementwise.FloorMod}, In: Tensors{count, count}},
		{Op: elementwise.Binary{Fn: elementwise.Mul}, In: Tensors{number, number}},
		{Op: elementwise.Binary{Fn: elementwise.And}, In: Tensors{Scalar(true), Scalar(true)}},
		{Op: elementwise.Unary{Fn: elementwise.Tanh}, In: Tensors{number}},
		{Op: elementwise.Select{}, In: Tensors{Scalar(true), number, number}},
		{Op: elementwise.Clip{}, In: Tensors{number, number, number}},
		{Op: elementwise.Binary{Fn: elementwise.Sub}, In: Tensors{Eighths(64, 64, 3), Eighths(3)}},
		{Op: elementwise.Binary{Fn: elementwise.Mul}, In: Tensors{scores, Eighths(4, 1, 1)}},
		{Op: elementwise.Binary{Fn: elementwise.Greater}, In: Tensors{scores, number}},
		{Op: elementwise.Select{}, In: Tensors{ConvertedTo(tensor.Bool, Eighths(64, 64)), scores, number}},
	}
}

func TestElementwiseOpsDoNotAllocate(t *testing.T) {
	for _, c := range elementwiseWorkloads() {
		if allocations := testing.AllocsPerRun(10, rerun(t, c)); allocations > 0 {
			t.Errorf("%s of %v allocates %v times", c.Op.Spec().Name, c.In, allocations)
		}
	}
}

func BenchmarkElementwise(b *testing.B) {
	for _, c := range elementwiseWorkloads() {
		b.Run(fmt.Sprint(c.Op.Spec().Name, c.In), func(b *testing.B) {
			for run := rerun(b, c); b.Loop(); {
				run()
			}
		})
	}
}
