package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/array"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/tensor"
)

var twoRows = graph.Describe(tensor.Float32, 2, 1)

func TestParallelConcatBecomesAFreshConstantAndUpdates(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{withEnv(lower.ParallelConcat), parallelConcatStart},
		passtest.InputX, gt.N("n", passtest.Negate, "x"), gt.N("before", graph.NoOp{}), gt.N("y", array.ParallelConcat{Result: twoRows}, "x", "n", "^before"))
	gt.Expect(t, g,
		"y/start = Const(^before, ^y/first)",
		"y/update_0 = _ParallelConcatUpdate(y/start, x)",
		"y/update_1 = _ParallelConcatUpdate(y/start, n)",
		"y = Identity(y/start, ^y/update_0, ^y/update_1)")
	if start := g.Node("y/start").Op.(graph.Const); !start.Fresh || start.Value.String() != "float32[2,1]" {
		t.Errorf("the start is %+v, want a fresh float32[2,1]", start)
	}
}

func TestParallelConcatStartsAreNeverFoldedOrMerged(t *testing.T) {
	row := func(name string, value float32) gt.Def {
		return gt.N(name, graph.Const{Value: opstest.T([]int{1, 1}, value)})
	}
	concat := array.ParallelConcat{Result: twoRows}
	g := gt.Build(t, row("one", 1), row("two", 2), gt.N("a", concat, "one", "two"), gt.N("b", concat, "two", "two"),
		gt.N("y", passtest.Addition, "a", "b"), gt.N("zeros", graph.Const{Value: opstest.T[float32]([]int{2, 1}, 0, 0)}))
	if err := Run(t.Context(), g, verified(outputs("y", "zeros"))); err != nil {
		t.Fatal(err)
	}
	gt.Expect(t, g, "a/start = Const()", "b/start = Const()")
	got, err := interp.Run(t.Context(), g, nil)
	if err != nil {
		t.Fatal(err)
	}
	opstest.Equal(t, got[0], opstest.T[float32]([]int{2, 1}, 3, 4))
	opstest.Equal(t, got[1], opstest.T[float32]([]int{2, 1}, 0, 0))
}

func TestParallelConcatStartErrors(t *testing.T) {
	for words, start := range map[string]array.ParallelConcatStart{
		`"dtype" is missing`:    {Result: graph.Describe(tensor.Unknown, 2), Outputs: 1},
		`"shape" is missing`:    {Result: graph.Desc{DType: tensor.Float32}, Outputs: 1},
		"not fully known":       {Result: graph.Describe(tensor.Float32, -1), Outputs: 1},
		"one output, but has 2": {Result: twoRows, Outputs: 2},
		"--max-tensor-bytes":    {Result: graph.Describe(tensor.Float32, 1<<20, 1<<20), Outputs: 1},
	} {
		gt.ExpectError(t, parallelConcatStart(gt.Build(t, gt.N("pile", start)), &Config{}), `"pile"`, words)
	}
	weights := gt.Build(t, passtest.InputX, gt.Const[float32]("w", 1), gt.N("update", array.ParallelConcatUpdate{}, "w", "x"))
	gt.ExpectError(t, parallelConcatStart(weights, &Config{}), `"update"`, "does not write to a _ParallelConcatStart")
	short := gt.Build(t, passtest.InputX, gt.N("y", array.ParallelConcat{Result: twoRows}, "x"))
	gt.ExpectError(t, withEnv(lower.ParallelConcat)(short, &Config{}), `"y"`, "has 1 inputs")
}

func TestTheStartsOfParallelConcatsShareOneLimit(t *testing.T) {
	start := array.ParallelConcatStart{Result: graph.Describe(tensor.Float32, 200), Outputs: 1}
	config := Config{Outputs: []string{"a", "b"}, Limits: Limits{TensorBytes: 1000}}
	gt.ExpectError(t, Run(t.Context(), gt.Build(t, gt.N("a", start), gt.N("b", start)), config), `"b"`, "--max-tensor-bytes")
}
