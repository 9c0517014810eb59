package ops_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// rerun returns a function that runs a case as a stream would, on memory that it has used before.
func rerun(t testing.TB, c opstest.Case) func() {
	cache := memory.NewCache(&memory.Pool{}, limit.Default)
	runner, env, outputs, widen := runner.New(cache), runenv.NewEnv(t.Context()), make(list, 1), c.Op.Spec().Widen
	return func() {
		if err := runner.Run(env, c.Op, widen, c.In, outputs, 0); err != nil {
			t.Fatal(err)
		}
		cache.Release(outputs[0])
		outputs[0] = nil
	}
}

func elementwiseWorkloads() []opstest.Case {
	count, number, scores := scalar[int32](3), scalar[float32](3), eighths(4, 64, 64)
	return []opstest.Case{
		{Op: ops.Binary{Fn: ops.Add}, In: list{count, count}},
		{Op: ops.Binary{Fn: ops.Less}, In: list{count, count}},
		{Op: ops.Binary{Fn: ops.FloorMod}, In: list{count, count}},
		{Op: ops.Binary{Fn: ops.Mul}, In: list{number, number}},
		{Op: ops.Binary{Fn: ops.And}, In: list{scalar(true), scalar(true)}},
		{Op: ops.Unary{Fn: ops.Tanh}, In: list{number}},
		{Op: ops.Select{}, In: list{scalar(true), number, number}},
		{Op: ops.Clip{}, In: list{number, number, number}},
		{Op: ops.Binary{Fn: ops.Sub}, In: list{eighths(64, 64, 3), eighths(3)}},
		{Op: ops.Binary{Fn: ops.Mul}, In: list{scores, eighths(4, 1, 1)}},
		{Op: ops.Binary{Fn: ops.Greater}, In: list{scores, number}},
		{Op: ops.Select{}, In: list{convertedTo(tensor.Bool, eighths(64, 64)), scores, number}},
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
