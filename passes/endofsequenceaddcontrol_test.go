package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/control"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/variable"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/tensor"
)

var (
	gating  = []passFunc{iteratorOp, endOfSequenceAddControl}
	counter = []gt.Def{gt.N("v", variable.Variable{Name: "v"}), gt.Const[float32]("one", 1), iterator("it")}
)

func TestEndOfSequenceGatesWhatCouldStart(t *testing.T) {
	g := rewritten(t, Config{Outputs: []string{"y", "out"}, Targets: []string{"tick", "tock"}}, gating, append(counter,
		gt.N("next", getNext, "it"), gt.N("y", passtest.Negate, "next"),
		gt.N("tick", variable.AssignVariable{}, "v", "one"), gt.N("minus", passtest.Negate, "one"), gt.N("tock", variable.AssignVariable{}, "v", "minus"),
		gt.N("in", graph.Enter{Frame: "f"}, "one"), gt.N("inside", graph.NoOp{}, "^in"), gt.N("out", graph.Exit{}, "in", "^inside"))...)
	gt.Expect(t, g,
		"tick = AssignVariable(v, one, ^next/EndOfSequence)",
		"minus = Neg(one, ^next/EndOfSequence)",
		"tock = AssignVariable(v, minus)", // it waits for minus anyway
		"in = Enter(one, ^next/EndOfSequence)",
		"inside = NoOp(^in)",
		"v = Variable()", "one = Const()", "next = IteratorGetNext(it)")
}

func TestEveryGatedNodeWaitsForEveryIterator(t *testing.T) {
	g := rewritten(t, Config{Outputs: []string{"y", "z"}, Targets: []string{"tick"}}, gating, append(counter, iterator("other"),
		gt.N("a", getNext, "it"), gt.N("b", getNext, "other"), gt.N("y", passtest.Negate, "a"), gt.N("z", passtest.Negate, "b"),
		gt.N("tick", variable.AssignVariable{}, "v", "one"))...)
	gt.Expect(t, g,
		"y = Neg(a/MemcpyAsync, ^a/EndOfSequence, ^b/EndOfSequence)",
		"z = Neg(b/MemcpyAsync, ^b/EndOfSequence, ^a/EndOfSequence)",
		"tick = AssignVariable(v, one, ^a/EndOfSequence, ^b/EndOfSequence)")
}

func TestWhatAnIteratorNeedsIsNotGatedButItsOtherUsersAre(t *testing.T) {
	g := rewritten(t, Config{Outputs: []string{"next"}, Targets: []string{"tick"}}, gating, append(counter,
		gt.N("minus", passtest.Negate, "one"), gt.N("next", getNext, "it", "^minus"), gt.N("tick", variable.AssignVariable{}, "v", "minus"))...)
	gt.Expect(t, g, "minus = Neg(one)", "tick = AssignVariable(v, minus, ^next/EndOfSequence)")
}

func TestNothingIsGatedWithoutAnIterator(t *testing.T) {
	g := rewritten(t, Config{Targets: []string{"tick"}}, gating, append(counter, gt.N("tick", variable.AssignVariable{}, "v", "one"))...)
	gt.Expect(t, g, "tick = AssignVariable(v, one)")
}

func TestEndOfSequenceReportsAnOutputInsideALoop(t *testing.T) {
	g := rewritten(t, outputs("in"), nil, passtest.InputX, gt.N("end", graph.EndOfSequence{}, "x"), gt.N("in", graph.Enter{Frame: "f"}, "x"))
	gt.ExpectError(t, endOfSequenceAddControl(g, &Config{}), `"in"`, `inside the loop "f"`)
}

func TestNoInputOfALoopThatAnIteratorWaitsForIsGated(t *testing.T) {
	g := gt.Build(t,
		gt.Input("x", tensor.Int32), gt.Const[int32]("one", 1),
		gt.N("first", graph.Enter{Frame: "f"}, "x"), gt.N("i", graph.Merge{}, "first", "next"), gt.N("more", control.Truth{}, "i"),
		gt.N("turn", graph.Switch{}, "i", "more"), gt.N("less", elementwise.Binary{Fn: elementwise.Sub}, "turn:1", "one"),
		gt.N("next", graph.NextIteration{}, "less"), gt.N("ended", graph.Exit{}, "turn"),
		gt.N("other", graph.Enter{Frame: "f", Invariant: true}, "x"), gt.N("otherTurn", graph.Switch{}, "other", "more"),
		gt.N("unchanged", graph.Exit{}, "otherTurn"),
		gt.N("it", dataset.Iterator{Name: "it"}), gt.N("element", dataset.IteratorGetNext{Descs: []graph.Desc{{}}}, "it", "^ended"))
	if err := Run(t.Context(), g, verified(outputs("element", "unchanged"))); err != nil {
		t.Fatal(err)
	}
	gt.Expect(t, g, "other = Enter(x)")
}
