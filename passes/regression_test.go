package passes

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

// These are the smallest forms of graphs that the property tests drew.

func compiled(t *testing.T, outputs []string, defs ...gt.Def) *graph.Graph {
	t.Helper()
	g := gt.Build(t, defs...)
	if err := Run(t.Context(), g, verified(Config{Outputs: outputs})); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestAnEdgeThatOnlyOrdersIsKeptAndCarriesNoDeadness(t *testing.T) {
	var log []string
	g := compiled(t, []string{"y", "z"},
		gt.Input("x", tensor.Int32), gt.N("p", ops.Truth{}, "x"), gt.N("switch", graph.Switch{}, "x", "p"),
		gt.N("effect", logged{log: &log}, "switch:1"), gt.N("done", graph.NoOp{}, "~effect"),
		gt.N("y", ops.Unary{Fn: ops.Neg}, "x", "^done"),
		gt.N("same", graph.Identity{}, "x", "~effect"), gt.N("z", ops.Unary{Fn: ops.Abs}, "same"))
	if got := runOnInt(t, g, 0); !slices.Equal(got, []int32{0, 0}) {
		t.Errorf("got %v without the branch", got)
	}
	for _, output := range g.Sink().Inputs() {
		if !graph.Ancestors(output.Node)[g.Node("effect")] {
			t.Errorf("%s no longer waits for the effect, in\n%s", output, g)
		}
	}
}

func TestNoInputOfALoopThatAnIteratorWaitsForIsGated(t *testing.T) {
	g := compiled(t, []string{"element", "unchanged"},
		gt.Input("x", tensor.Int32), gt.Const[int32]("one", 1),
		gt.N("first", graph.Enter{Frame: "f"}, "x"), gt.N("i", graph.Merge{}, "first", "next"), gt.N("more", ops.Truth{}, "i"),
		gt.N("turn", graph.Switch{}, "i", "more"), gt.N("less", ops.Binary{Fn: ops.Sub}, "turn:1", "one"),
		gt.N("next", graph.NextIteration{}, "less"), gt.N("ended", graph.Exit{}, "turn"),
		gt.N("other", graph.Enter{Frame: "f", Invariant: true}, "x"), gt.N("otherTurn", graph.Switch{}, "other", "more"),
		gt.N("unchanged", graph.Exit{}, "otherTurn"),
		gt.N("it", ops.Iterator{Name: "it"}), gt.N("element", ops.IteratorGetNext{Descs: []graph.Desc{{}}}, "it", "^ended"))
	gt.Expect(t, g, "other = Enter(x)")
}

func TestANormOverAnotherAxisOfAnUnknownRankIsNotFused(t *testing.T) {
	expectRewrite(t, "Square Reduce Add Sqrt Div", func(s *sketch) port {
		s.feeds["x"] = s.noise(3, 3)
		x := s.do(graph.Input{Name: "x", Desc: graph.Desc{DType: tensor.Float32}})
		squares := s.do(ops.Reduce{Kind: ops.ReduceMean, KeepDims: true}, s.of(ops.Square, x), s.ints(-2))
		return s.div(x, s.of(ops.Sqrt, s.add(squares, s.number(0.1))))
	})
}
