package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

var simplifying = []passFunc{switchToStreamSwitch, inferShapes, simplify, mergeCommonSubexpressions}

func TestConstantsFoldThroughIdentities(t *testing.T) {
	g := rewritten(t, outputs("y"), simplifying, inputX, gt.Const[float32]("two", 2), gt.N("same", graph.Identity{}, "two"),
		gt.N("four", addition, "same", "two"), gt.N("y", addition, "x", "four"))
	gt.Expect(t, g, "y = Add(x, four)", "four = Const()", "two = none", "same = none")
	opstest.Equal(t, g.Node("four").Out(0).Desc().Value, tensor.Scalar[float32](4))
}

func TestFoldingKeepsANodeInItsBranch(t *testing.T) {
	g := rewritten(t, outputs("y"), simplifying, inputX, inputP, gt.N("s", graph.Switch{}, "x", "p"), gt.N("pivot", graph.Identity{}, "s:1"),
		gt.Const[float32]("two", 2, "^pivot"), gt.N("minus", negate, "two"), gt.N("y", graph.Merge{}, "s", "minus"))
	gt.Expect(t, g, "minus = Const(^x, ^s/if_true)", "y = Merge(s/false, minus)")
}

func TestFoldingLeavesFailuresAndGrowthForTheRun(t *testing.T) {
	g := rewritten(t, outputs("quotient", "big"), simplifying, gt.Const[int32]("zero", 0), gt.N("quotient", ops.Binary{Fn: ops.Div}, "zero", "zero"),
		gt.N("size", graph.Const{Value: tensor.Vector[int64](1 << 24)}), gt.N("big", ops.BroadcastTo{}, "zero", "size"))
	gt.Expect(t, g, "quotient = Div(zero, zero)", "big = BroadcastTo(zero, size)")
}

func TestAConstantPredicateRemovesTheDeadBranch(t *testing.T) {
	defs := []gt.Def{
		inputX, gt.Const("p", true), gt.N("s", graph.Switch{}, "x", "p"), gt.N("then", negate, "s:1"), gt.N("else", graph.Unsupported{Outputs: 1}, "s"),
		gt.N("m", graph.Merge{}, "else", "then"),
	}
	g := rewritten(t, Config{Outputs: []string{"m", "m:1"}, Targets: []string{"else"}}, simplifying, defs...)
	gt.Expect(t, g, "then = Neg(x)", "else = none", "NetOutput = NetOutput(then, m/index)")
	opstest.Equal(t, g.Node("m/index").Out(0).Desc().Value, tensor.Scalar[int32](1))
	gt.ExpectError(t, Run(t.Context(), gt.Build(t, defs...), outputs("else")), `"else"`, "not taken")
}

func TestOnlyPureNodesAreMerged(t *testing.T) {
	g := rewritten(t, outputs("a", "b", "first", "second"), simplifying, inputX, gt.N("a", negate, "x"), gt.N("b", negate, "x"),
		gt.N("v", ops.Variable{Name: "v"}), gt.N("first", ops.ReadVariable{}, "v"), gt.N("second", ops.ReadVariable{}, "v"))
	gt.Expect(t, g, "NetOutput = NetOutput(a, a, first, second)")
	if origins := g.Node("a").Origins; len(origins) != 2 || origins[1].Name != "b" {
		t.Errorf("the merged node comes from %v, want a and b", origins)
	}
}

func TestALoopVariableKeepsOnlyTheShapeThatItsBodyKeeps(t *testing.T) {
	for want, body := range map[string]gt.Def{
		"float32[2,3]": gt.N("twice", addition, "s:1", "s:1"),
		"float32[?,?]": gt.N("twice", ops.Transpose{}, "s:1"),
	} {
		defs := []gt.Def{gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 2, 3)}), body}
		for _, def := range doubling {
			if def.Name != "x" && def.Name != "twice" {
				defs = append(defs, def)
			}
		}
		if got := rewritten(t, outputs("y"), []passFunc{inferShapes}, defs...).Node("y").Out(0).Desc().String(); got != want {
			t.Errorf("the loop gives %s, want %s", got, want)
		}
	}
}

func TestAReferenceIsReadByTheOpThatComputesWithIt(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{readReferences}, inputX, gt.N("v", ops.Variable{Name: "v", Ref: true}),
		gt.N("same", graph.Identity{}, "v"), gt.N("store", ops.AssignVariable{}, "same", "x"), gt.N("y", negate, "same", "^store"))
	gt.Expect(t, g, "same = Identity(v)", "store = AssignVariable(same, x)",
		"y/ready = NoOp(^same, ^store)", "y/read = ReadVariable(same, ^y/ready)", "y = Neg(y/read, ^store)")
}

func TestALoopVariableThatStartsAsAReferenceIsReadBeforeItEnters(t *testing.T) {
	defs := append([]gt.Def{gt.N("x", ops.Variable{Name: "x", Ref: true})}, doubling[1:]...)
	gt.Expect(t, rewritten(t, outputs("y"), []passFunc{switchToStreamSwitch, readReferences}, defs...), "in = Enter(in/read)", "m = Merge(in, next)")
}

func TestUnorderedAccessesGoReadsFirstThenWritesByName(t *testing.T) {
	g := rewritten(t, Config{Outputs: []string{"read"}, Targets: []string{"b", "a", "other"}}, []passFunc{orderState},
		inputX, gt.N("v", ops.Variable{Name: "v"}), gt.N("w", ops.Variable{Name: "w"}), gt.N("other", ops.AssignVariable{}, "w", "x"),
		gt.N("b", ops.AssignVariable{}, "v", "x"), gt.N("a", ops.AssignVariable{}, "v", "x"), gt.N("read", ops.ReadVariable{}, "v"))
	gt.Expect(t, g, "read = ReadVariable(v)", "a = AssignVariable(v, x, ~read)", "b = AssignVariable(v, x, ~a)", "other = AssignVariable(w, x)")
}
