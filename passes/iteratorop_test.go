package passes

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/tensor"
)

var getNext = dataset.IteratorGetNext{Descs: []graph.Desc{{DType: tensor.Float32}, {DType: tensor.Float32}}}

func iterator(name string) gt.Def { return gt.N(name, dataset.Iterator{Name: name}) }

func TestIteratorOpStagesAGetNext(t *testing.T) {
	g := rewritten(t, Config{Outputs: []string{"y"}, Targets: []string{"after"}}, []passFunc{iteratorOp, iteratorOp},
		iterator("it"), gt.N("next", getNext, "it"), gt.N("y", passtest.Addition, "next", "next:1"), gt.N("after", graph.NoOp{}, "^next"))
	gt.Expect(t, g,
		"next/MemcpyAsync = MemcpyAsync(next, next:1)",
		"next/EndOfSequence = EndOfSequence(next)",
		"y = Add(next/MemcpyAsync, next/MemcpyAsync:1, ^next/EndOfSequence)",
		"after = NoOp(^next/MemcpyAsync, ^next/EndOfSequence)",
		"next/FetchAhead = FetchAhead(it, ^next/MemcpyAsync)")
	labels := []string{"", g.Node("next").Stream, g.Node("next/MemcpyAsync").Stream, g.Node("next/EndOfSequence").Stream}
	if len(slices.Compact(slices.Sorted(slices.Values(labels)))) != 4 || g.Node("next/FetchAhead").Stream != labels[1] {
		t.Errorf("the fetch, the copy and the end need a label each, but have %q", labels[1:])
	}
}

func TestIteratorOpFetchesAheadOnlyWhereThatChangesNothing(t *testing.T) {
	for name, defs := range map[string][]gt.Def{
		"control input": {gt.N("first", graph.NoOp{}), gt.N("next", getNext, "it", "^first"), gt.N("y", passtest.Negate, "next")},
		"second reader": {gt.N("next", getNext, "it"), gt.N("again", getNext, "it"), gt.N("y", passtest.Addition, "next", "again")},
	} {
		t.Run(name, func(t *testing.T) {
			g := rewritten(t, outputs("y"), []passFunc{iteratorOp}, append(defs, iterator("it"))...)
			gt.Expect(t, g, "next/MemcpyAsync = MemcpyAsync(next, next:1)", "next/FetchAhead = none")
		})
	}
}

func TestIteratorOpLeavesLoopsAndBranchesInPlace(t *testing.T) {
	for name, defs := range map[string][]gt.Def{
		"branch": {
			gt.N("s", graph.Switch{}, "it", "p"), gt.N("next", getNext, "s:1"), gt.N("y", graph.Identity{}, "next"),
		},
		"loop": {
			gt.N("in", graph.Enter{Frame: "f", Invariant: true}, "it"), gt.N("next", getNext, "in"), gt.N("y", graph.Exit{}, "next"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := rewritten(t, outputs("y"), []passFunc{withEnv(lower.SwitchToStreamSwitch), iteratorOp}, append(defs, iterator("it"), passtest.InputP)...)
			gt.Expect(t, g, "next/MemcpyAsync = none", "next/EndOfSequence = none")
			if isStaged(g.Node("next")) {
				t.Error("the get-next is staged")
			}
		})
	}
}

func TestIteratorOpReportsABrokenLoop(t *testing.T) {
	g := rewritten(t, outputs("y"), nil, iterator("it"), gt.N("next", getNext, "it"), gt.N("y", graph.Exit{}, "next"))
	gt.ExpectError(t, iteratorOp(g, &Config{}), `"y"`, "outside every loop")
}
