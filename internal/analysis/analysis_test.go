package analysis_test

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/base/limit"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// loop has a body that starts at name+"/switch:1" and ends in next. Its result is name+"/exit".
func loop(name, start, next string) []gt.Def {
	return []gt.Def{
		gt.N(name+"/enter", graph.Enter{Frame: name}, start), gt.N(name+"/merge", graph.Merge{}, name+"/enter", name+"/next"),
		gt.N(name+"/switch", graph.Switch{}, name+"/merge", name+"/merge"),
		gt.N(name+"/next", graph.NextIteration{}, next), gt.N(name+"/exit", graph.Exit{}, name+"/switch"),
	}
}

func nestedLoops(t *testing.T) *graph.Graph {
	return gt.Build(t, slices.Concat([]gt.Def{gt.Input("x", tensor.Bool)},
		loop("outer", "x", "inner/exit"), loop("inner", "outer/switch:1", "inner/switch:1"),
		[]gt.Def{gt.N("y", graph.Identity{}, "outer/exit")})...)
}

func TestFramesOfNestedLoops(t *testing.T) {
	g := nestedLoops(t)
	s := op.Must(analysis.Analyze(g))
	for name, want := range map[string][2]int{ // the depths of the node and of its outputs
		"x": {0, 0}, "outer/enter": {0, 1}, "inner/enter": {1, 2}, "inner/merge": {2, 2}, "inner/exit": {2, 1}, "y": {0, 0},
	} {
		n := g.Node(name)
		if got := [2]int{s.Unit(n).Frame.Depth, s.OutputFrame(n).Depth}; got != want {
			t.Errorf("%s has the depths %v, want %v", name, got, want)
		}
	}
	outer := s.Unit(g.Node("inner/merge")).In(s.Root)
	if outer.Loop.Name != "outer" || len(outer.Nodes()) != 9 || !slices.Contains(outer.Users, s.Unit(g.Node("y"))) {
		t.Errorf("from the root, the loop is %q with the nodes %v", outer.Loop.Name, outer.Nodes())
	}
}

func TestLoopNestingIsLimited(t *testing.T) {
	if err := analysis.CheckLoopNesting(nestedLoops(t), limit.Limits{Nesting: 2}); err != nil {
		t.Error(err)
	}
	gt.ExpectError(t, analysis.CheckLoopNesting(nestedLoops(t), limit.Limits{Nesting: 1}), "--max-nesting")
}

func TestAGuardLastsUntilItsBranchesMerge(t *testing.T) {
	g := gt.Build(t, gt.Input("p", tensor.Bool),
		gt.N("yes", graph.StreamSwitch{Side: true}, "p"), gt.N("no", graph.StreamSwitch{}, "p"),
		gt.N("then", graph.Identity{}, "p", "^yes"), gt.N("else", graph.Identity{}, "p", "^no"),
		gt.N("again", graph.StreamSwitch{Side: true}, "then"), gt.N("nested", graph.Identity{}, "p", "^again"),
		gt.N("merge", graph.Merge{}, "then", "else"), gt.N("ordered", graph.Identity{}, "p", "~then"))
	s := op.Must(analysis.Analyze(g))
	for name, want := range map[string][]string{"then": {"yes"}, "else": {"no"}, "nested": {"yes", "again"}, "merge": nil, "ordered": nil} {
		var got []string
		for _, u := range s.Unit(g.Node(name)).Guard.Switches() {
			got = append(got, u.Node.Name())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is guarded by %v, want %v", name, got, want)
		}
	}
}

func TestSharedConstantsCountOnce(t *testing.T) {
	shared := graph.Const{Value: tensor.Vector[float32](1, 2, 3)}
	g := gt.Build(t, gt.N("a", shared), gt.N("b", shared), gt.Const[int64]("c", 1))
	if got := analysis.ConstantBytes(g); got != 20 {
		t.Errorf("got %d bytes, want 20", got)
	}
	budget := analysis.NewGrowthBudget(g, 1)
	before := budget.Left()
	budget.Spend(shared.Value)
	if spent := before - budget.Left(); spent != 12 {
		t.Errorf("spent %d bytes, want 12", spent)
	}
}
