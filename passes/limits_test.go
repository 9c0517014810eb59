package passes

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestFoldingStopsWhenItsBudgetIsSpent(t *testing.T) {
	defs := []gt.Def{gt.Const[int64]("axis", 0), gt.N("n0", graph.Const{Value: op.Must(tensor.New(tensor.Float32, 1))})}
	for i := range 40 { // each doubles the one before
		defs = append(defs, gt.N(fmt.Sprint("n", i+1), ops.Concat{}, fmt.Sprint("n", i), fmt.Sprint("n", i), "axis"))
	}
	g := rewritten(t, outputs("n40"), simplifying, defs...)
	if bytes := analysis.ConstantBytes(g); bytes < 1<<20 || bytes > 256<<20 {
		t.Errorf("four bytes were folded to %d", bytes)
	}
}

func TestFusionStopsWhenItsBudgetIsSpent(t *testing.T) {
	const channels, layers = 1 << 22, 40 // each would get a bias of 16 MiB
	matrix := func(name string, columns int) gt.Def {
		return gt.N(name, graph.Input{Name: name, Desc: graph.Describe(tensor.Float32, 1, columns)})
	}
	defs, sums := []gt.Def{matrix("x", 1), matrix("w", channels), gt.Const[float32]("one", 1)}, []string{}
	for i := range layers {
		product, sum := fmt.Sprint("product", i), fmt.Sprint("sum", i)
		defs, sums = append(defs, gt.N(product, ops.MatMul{}, "x", "w"), gt.N(sum, addition, product, "one")), append(sums, sum)
	}
	g := rewritten(t, outputs(sums...), []passFunc{inferShapes, fuseLinear}, defs...)
	if bytes := analysis.ConstantBytes(g); bytes < 16<<20 || bytes > 300<<20 {
		t.Errorf("the biases take %d bytes", bytes)
	}
}

func TestBranchesOfSwitchNodesCountAsNesting(t *testing.T) {
	const depth = 5
	defs, value := []gt.Def{inputX}, "x"
	for i := range depth {
		predicate, gate := fmt.Sprint("p", i), fmt.Sprint("s", i)
		defs, value = append(defs, gt.Input(predicate, tensor.Bool), gt.N(gate, graph.Switch{}, value, predicate)), gate+":1"
	}
	compile := func(nesting int) error {
		return Run(t.Context(), gt.Build(t, defs...), Config{Outputs: []string{value}, Limits: Limits{Nesting: nesting}})
	}
	if err := compile(depth); err != nil {
		t.Error(err)
	}
	gt.ExpectError(t, compile(depth-1), `"s4"`, "--max-nesting")
}

func TestTheStartsOfParallelConcatsShareOneLimit(t *testing.T) {
	start := ops.ParallelConcatStart{Result: graph.Describe(tensor.Float32, 200), Outputs: 1}
	config := Config{Outputs: []string{"a", "b"}, Limits: Limits{TensorBytes: 1000}}
	gt.ExpectError(t, Run(t.Context(), gt.Build(t, gt.N("a", start), gt.N("b", start)), config), `"b"`, "--max-tensor-bytes")
}
