package simplify_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/variable"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/passes/internal/simplify"
	"github.com/gerun/gerun/tensor"
)

var simplifying = []rewrite.Pass{lower.SwitchToStreamSwitch, rewrite.InferShapes, simplify.Graph, simplify.MergeCommonSubexpressions}

func TestConstantsFoldThroughIdentities(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("y"), simplifying, passtest.InputX, gt.Const[float32]("two", 2), gt.N("same", graph.Identity{}, "two"),
		gt.N("four", passtest.Addition, "same", "two"), gt.N("y", passtest.Addition, "x", "four"))
	gt.Expect(t, g, "y = Add(x, four)", "four = Const()", "two = none", "same = none")
	opstest.Equal(t, g.Node("four").Out(0).Desc().Value, tensor.Scalar[float32](4))
}

func TestFoldingKeepsANodeInItsBranch(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("y"), simplifying, passtest.InputX, passtest.InputP, gt.N("s", graph.Switch{}, "x", "p"), gt.N("pivot", graph.Identity{}, "s:1"),
		gt.Const[float32]("two", 2, "^pivot"), gt.N("minus", passtest.Negate, "two"), gt.N("y", graph.Merge{}, "s", "minus"))
	gt.Expect(t, g, "minus = Const(^x, ^s/if_true)", "y = Merge(s/false, minus)")
}

func TestFoldingLeavesFailuresAndGrowthForTheRun(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("quotient", "big"), simplifying, gt.Const[int32]("zero", 0), gt.N("quotient", elementwise.Binary{Fn: elementwise.Div}, "zero", "zero"),
		gt.N("size", graph.Const{Value: tensor.Vector[int64](1 << 24)}), gt.N("big", array.BroadcastTo{}, "zero", "size"))
	gt.Expect(t, g, "quotient = Div(zero, zero)", "big = BroadcastTo(zero, size)")
}

func TestAConstantPredicateRemovesTheDeadBranch(t *testing.T) {
	defs := []gt.Def{
		passtest.InputX, gt.Const("p", true), gt.N("s", graph.Switch{}, "x", "p"), gt.N("then", passtest.Negate, "s:1"), gt.N("else", graph.Unsupported{Outputs: 1}, "s"),
		gt.N("m", graph.Merge{}, "else", "then"),
	}
	g := passtest.Rewritten(t, passtest.Sink{Outputs: []string{"m", "m:1"}, Targets: []string{"else"}}, simplifying, defs...)
	gt.Expect(t, g, "then = Neg(x)", "else = none", "NetOutput = NetOutput(then, m/index)")
	opstest.Equal(t, g.Node("m/index").Out(0).Desc().Value, tensor.Scalar[int32](1))
	gt.ExpectError(t, passes.Run(t.Context(), gt.Build(t, defs...), passes.Config{Outputs: []string{"else"}}), `"else"`, "not taken")
}

func TestOnlyPureNodesAreMerged(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("a", "b", "first", "second"), simplifying, passtest.InputX, gt.N("a", passtest.Negate, "x"), gt.N("b", passtest.Negate, "x"),
		gt.N("v", variable.Variable{Name: "v"}), gt.N("first", variable.ReadVariable{}, "v"), gt.N("second", variable.ReadVariable{}, "v"))
	gt.Expect(t, g, "NetOutput = NetOutput(a, a, first, second)")
	if origins := g.Node("a").Origins; len(origins) != 2 || origins[1].Name != "b" {
		t.Errorf("the merged node comes from %v, want a and b", origins)
	}
}

func TestALoopVariableKeepsOnlyTheShapeThatItsBodyKeeps(t *testing.T) {
	for want, body := range map[string]gt.Def{
		"float32[2,3]": gt.N("twice", passtest.Addition, "s:1", "s:1"),
		"float32[?,?]": gt.N("twice", array.Transpose{}, "s:1"),
	} {
		defs := []gt.Def{gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 2, 3)}), body}
		for _, def := range passtest.Doubling {
			if def.Name != "x" && def.Name != "twice" {
				defs = append(defs, def)
			}
		}
		if got := passtest.Rewritten(t, passtest.Outputs("y"), []rewrite.Pass{rewrite.InferShapes}, defs...).Node("y").Out(0).Desc().String(); got != want {
			t.Errorf("the loop gives %s, want %s", got, want)
		}
	}
}

func TestFoldingStopsWhenItsBudgetIsSpent(t *testing.T) {
	defs := []gt.Def{gt.Const[int64]("axis", 0), gt.N("n0", graph.Const{Value: op.Must(tensor.New(tensor.Float32, 1))})}
	for i := range 40 { // each doubles the one before
		defs = append(defs, gt.N(fmt.Sprint("n", i+1), array.Concat{}, fmt.Sprint("n", i), fmt.Sprint("n", i), "axis"))
	}
	g := passtest.Rewritten(t, passtest.Outputs("n40"), simplifying, defs...)
	if bytes := analysis.ConstantBytes(g); bytes < 1<<20 || bytes > 256<<20 {
		t.Errorf("four bytes were folded to %d", bytes)
	}
}
