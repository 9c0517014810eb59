package linear_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/graphtest"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestWeightsThatAreMostlyPaddingAreBounded(t *testing.T) {
	const depth = 2 << 20
	env := runenv.NewEnv(t.Context())
	env.Limits.TensorBytes = 8 * depth
	x, w := Zeros(tensor.Float32, 1, 1, depth), Zeros(tensor.Float32, 1, depth, 1)
	descs := []graph.Desc{graph.Describe(tensor.Float32, x.Shape()...), graph.Describe(tensor.Float32, w.Shape()...)}
	descs[1].Value = w
	for _, o := range []op.Preparer{linear.Conv{}, linear.MatMul{}} {
		if kernel, _ := o.Prepare(descs); kernel != nil {
			t.Errorf("%T packed its weights", o)
		}
	}
	_, err := op.Eval(env, linear.Conv{}, x, w)
	graphtest.ExpectError(t, err, "packed weights", "--max-tensor-bytes")
}
