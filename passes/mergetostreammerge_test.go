package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
)

func conditional(merge graph.Merge) []gt.Def {
	return []gt.Def{
		passtest.InputX, passtest.InputP, gt.N("s", graph.Switch{}, "x", "p"), gt.N("then", passtest.Negate, "s:1"), gt.N("before", graph.NoOp{}),
		gt.N("m", merge, "s", "then", "^before"), gt.N("y", passtest.Negate, "m"), gt.N("after", graph.NoOp{}, "^m"),
	}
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
	g := rewritten(t, outputs("y"), []passFunc{mergeToStreamMerge}, passtest.Doubling...)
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
	g := rewritten(t, outputs("y"), []passFunc{withEnv(lower.SwitchToStreamSwitch)},
		passtest.InputX, passtest.InputP, gt.N("same", graph.Identity{}, "p"), gt.N("a", graph.Switch{}, "x", "p"), gt.N("b", graph.Switch{}, "x", "same"),
		gt.N("sum", passtest.Addition, "a:1", "b:1"), gt.N("y", graph.Merge{}, "a", "sum"))
	gt.Expect(t, g, "a/true = Identity(x, ^a/if_true)", "b/true = Identity(x, ^a/if_true)", "a/false = Identity(x, ^a/if_false)", "a = none")
	if gates := graph.NodesOf[graph.StreamSwitch](g); len(gates) != 2 {
		t.Errorf("got %d StreamSwitch nodes, want one for each side", len(gates))
	}
}
