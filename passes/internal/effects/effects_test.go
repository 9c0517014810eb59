package effects_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/variable"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/effects"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

func TestAReferenceIsReadByTheOpThatComputesWithIt(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("y"), []rewrite.Pass{effects.ReadReferences}, passtest.InputX, gt.N("v", variable.Variable{Name: "v", Ref: true}),
		gt.N("same", graph.Identity{}, "v"), gt.N("store", variable.AssignVariable{}, "same", "x"), gt.N("y", passtest.Negate, "same", "^store"))
	gt.Expect(t, g, "same = Identity(v)", "store = AssignVariable(same, x)",
		"y/ready = NoOp(^same, ^store)", "y/read = ReadVariable(same, ^y/ready)", "y = Neg(y/read, ^store)")
}

func TestALoopVariableThatStartsAsAReferenceIsReadBeforeItEnters(t *testing.T) {
	defs := append([]gt.Def{gt.N("x", variable.Variable{Name: "x", Ref: true})}, passtest.Doubling[1:]...)
	gt.Expect(t, passtest.Rewritten(t, passtest.Outputs("y"), []rewrite.Pass{lower.SwitchToStreamSwitch, effects.ReadReferences}, defs...), "in = Enter(in/read)", "m = Merge(in, next)")
}

func TestUnorderedAccessesGoReadsFirstThenWritesByName(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Sink{Outputs: []string{"read"}, Targets: []string{"b", "a", "other"}}, []rewrite.Pass{effects.OrderState},
		passtest.InputX, gt.N("v", variable.Variable{Name: "v"}), gt.N("w", variable.Variable{Name: "w"}), gt.N("other", variable.AssignVariable{}, "w", "x"),
		gt.N("b", variable.AssignVariable{}, "v", "x"), gt.N("a", variable.AssignVariable{}, "v", "x"), gt.N("read", variable.ReadVariable{}, "v"))
	gt.Expect(t, g, "read = ReadVariable(v)", "a = AssignVariable(v, x, ~read)", "b = AssignVariable(v, x, ~a)", "other = AssignVariable(w, x)")
}
