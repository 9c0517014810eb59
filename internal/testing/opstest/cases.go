package opstest

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Gives is a case that states its outputs.
func Gives(name string, o op.Op, in Tensors, want ...*tensor.Tensor) Case {
	return Case{Name: name, Op: o, In: in, Want: want}
}

// Refuses is a case that states a part of its error.
func Refuses(name string, o op.Op, in Tensors, err string) Case {
	return Case{Name: name, Op: o, In: in, Err: err}
}

// AgainstFloat64 expects of the float32 kernels what the op's plain float64 loops give.
func AgainstFloat64(t *testing.T, name string, o op.Op, inputs ...*tensor.Tensor) Case {
	t.Helper()
	wide := slices.Clone(inputs)
	for i, x := range wide {
		if x.DType() == tensor.Float32 {
			wide[i] = op.Must(x.Convert(tensor.Float64))
		}
	}
	want, err := op.Eval(t.Context(), o, wide...)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for i, y := range want {
		want[i] = ConvertedTo(tensor.Float32, y)
	}
	return Case{Name: name, Op: o, In: inputs, Want: want}
}

// Repeatedly returns a function that runs an op the way a stream does.
func Repeatedly(t testing.TB, o op.Op, inputs Tensors) func() {
	cache := memory.NewCache(&memory.Pool{}, limit.Default)
	runner, env, outputs := runner.New(cache), runenv.NewEnv(t.Context()), make(Tensors, o.Spec().Outputs)
	return func() {
		if err := runner.Run(env, o, false, inputs, outputs, 0); err != nil {
			t.Fatal(err)
		}
		for i, output := range outputs {
			cache.Release(output)
			outputs[i] = nil
		}
	}
}
