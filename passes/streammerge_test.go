package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
)

func conditional(merge graph.Merge) []gt.Def {
	return []gt.Def{
		inputX, inputP, gt.N("s", graph.Switch{}, "x", "p"), gt.N("then", negate, "s:1"), gt.N("before", graph.NoOp{}),
		gt.N("m", merge, "s", "then", "^before"), gt.N("y", negate, "m"), gt.N("after", graph.NoOp{}, "^m"),
	}
}

// doubling is a loop that doubles x for as long as p says.
var doubling = []gt.Def{
	inputX, inputP, gt.N("in", graph.Enter{Frame: "f"}, "x"), gt.N("go", graph.Enter{Frame: "f", Invariant: true}, "p"),
	gt.N("m", graph.Merge{}, "in", "next"), gt.N("s", graph.Switch{}, "m", "go"),
	gt.N("twice", addition, "s:1", "s:1"), gt.N("next", graph.NextIteration{}, "twice"), gt.N("y", graph.Exit{}, "s"),
}

func TestMergeBecomesAStreamMergeWithAllItsEdges(t *testing.T) {
	g := rewritten(t, outputs("y", "m:1"), []passFunc{mergeToStreamMerge}, conditional(graph.Merge{})...)
	merge := g.Node("m")
	second := merge.In(1).Node
	gt.Expect(t, g,
		"m = StreamMerge(m/MemcpyAsync, "+second.Name()+", ^before, ^m/StreamActive, ^"+merge.Controls()[2].Name()+")",
		"m/MemcpyAsync = MemcpyAsync(s)", second.Name()+" = MemcpyAsync(then)",
		"m/StreamActive = StreamActive(^m/MemcpyAsync)", merge.Controls()[2].Name()+" = StreamActive(^"+second.Name()+")",
		"y = Neg(m)", "after = NoOp(^m)", "NetOutput = NetOutput(y, m:1)")
}

func TestLoopMergeKeepsItsEnterAndNextIteration(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{mergeToStreamMerge}, doubling...)
	gt.Expect(t, g, "m = StreamMerge(in, next)", "m/MemcpyAsync = none", "m/StreamActive = none")
}

func TestMultiBatchMergeStaysAndGetsAddresses(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{mergeToStreamMerge, mergeToStreamMerge}, conditional(graph.Merge{MultiBatch: true})...)
	second := g.Node("m").In(1).Node.Name()
	gt.Expect(t, g, "m = Merge(m/MemcpyAddrAsync, "+second+", ^before)", "m/MemcpyAddrAsync = MemcpyAddrAsync(s)", second+" = MemcpyAddrAsync(then)")
	if g.Node("m").Stream == "" {
		t.Error("the merge has no stream label")
	}
}

func TestAMergeNeedsAnInput(t *testing.T) {
	gt.ExpectError(t, Run(t.Context(), gt.Build(t, gt.N("m", graph.Merge{})), outputs("m")), `"m"`, "at least 1")
}

func TestSwitchesOnOnePredicateShareTheirStreamSwitches(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{switchToStreamSwitch},
		inputX, inputP, gt.N("same", graph.Identity{}, "p"), gt.N("a", graph.Switch{}, "x", "p"), gt.N("b", graph.Switch{}, "x", "same"),
		gt.N("sum", addition, "a:1", "b:1"), gt.N("y", graph.Merge{}, "a", "sum"))
	gt.Expect(t, g, "a/true = Identity(x, ^a/if_true)", "b/true = Identity(x, ^a/if_true)", "a/false = Identity(x, ^a/if_false)", "a = none")
	if gates := graph.NodesOf[graph.StreamSwitch](g); len(gates) != 2 {
		t.Errorf("got %d StreamSwitch nodes, want one for each side", len(gates))
	}
}

func TestEachOutermostRegionGetsOneLabel(t *testing.T) {
	passes := []passFunc{switchToStreamSwitch, mergeToStreamMerge, labelStreams}
	branch := rewritten(t, outputs("y"), passes, conditional(graph.Merge{})...)
	loop := rewritten(t, outputs("y"), passes, doubling...)
	for n, want := range map[*graph.Node]string{
		branch.Node("then"): "branch/p", branch.Node("m"): "branch/p", branch.Node("s/if_false"): "branch/p", branch.Node("y"): "",
		loop.Node("in"): "loop/f", loop.Node("twice"): "loop/f", loop.Node("y"): "loop/f", loop.Node("x"): "",
	} {
		if n.Stream != want {
			t.Errorf("%s has the label %q, want %q", n.Name(), n.Stream, want)
		}
	}
}
