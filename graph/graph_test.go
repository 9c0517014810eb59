package graph_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

var (
	x    = gt.Input("x", tensor.Float32)
	same = graph.Identity{}
)

func TestReplaceMovesEveryKindOfEdge(t *testing.T) {
	g := gt.Build(t, x, gt.N("old", same, "x"), gt.N("new", same, "x"), gt.N("user", graph.Tuple{N: 2}, "old", "old", "^old", "~old"))
	g.Replace(g.Node("old"), g.Node("new"))
	gt.Expect(t, g, "user = Tuple(new, new, ^new, ~new)", "old = none")
	if users := g.Node("x").Users(); len(users) != 1 || len(g.Node("new").Origins) != 2 {
		t.Errorf("x has the users %v, and new the origins %v", users, g.Node("new").Origins)
	}
}

func TestCloneIsIndependent(t *testing.T) {
	g := gt.Build(t, x, gt.N("y", same, "x", "^x"))
	g.Alias("result", g.Node("y").Out(0))
	clone := g.Clone()
	g.Prune(g.Node("x"))
	gt.Expect(t, clone, "y = Identity(x, ^x)")
	if p, err := clone.Port("result"); err != nil || p.Node != clone.Node("y") {
		t.Errorf("the clone's alias leads to %v, %v", p, err)
	}
}

func TestVerifyNamesTheBrokenNode(t *testing.T) {
	for words, defs := range map[string][]gt.Def{
		"takes 1 inputs, got 0": {gt.N("bad", same)},
		"reads output 2":        {x, gt.N("bad", same, "x:2")},
		"cycle":                 {gt.N("bad", same, "other"), gt.N("other", same, "bad")},
		"only a Merge may":      {x, gt.N("next", graph.NextIteration{}, "x"), gt.N("bad", same, "next")},
	} {
		err := gt.Build(t, defs...).Verify()
		if failed, ok := errors.AsType[*graph.NodeError](err); !ok || failed.Node != "bad" {
			t.Errorf("got %v, want an error of the node bad", err)
		}
		gt.ExpectError(t, err, words)
	}
	g := gt.Build(t, x, gt.N("bad", same, "x"))
	g.Remove(g.Node("x"))
	gt.ExpectError(t, g.Verify(), "not in the graph")
}

func TestSortedAllowsTheBackEdgesOfLoops(t *testing.T) {
	g := gt.Build(t, gt.N("next", graph.NextIteration{}, "m"), gt.N("m", graph.Merge{}, "x", "next"), x)
	nodes, err := g.Sorted()
	if want := []*graph.Node{g.Node("x"), g.Node("m"), g.Node("next")}; err != nil || !slices.Equal(nodes, want) {
		t.Errorf("got %v, %v, want %v", nodes, err, want)
	}
}

func TestTextFormQuotesOddNames(t *testing.T) {
	g := gt.Build(t, gt.Const[int32]("a b\x1b", 7), gt.N("in", graph.Enter{Frame: "f"}, "a b\x1b"))
	g.Node("in").Stream = "s"
	if want := "\"a b\\x1b\" = Const{Value: 7}() int32[]\nin = Enter{Frame: f}(\"a b\\x1b\") @s\n"; g.String() != want {
		t.Errorf("got\n%swant\n%s", g, want)
	}
}

func TestVeryLongNamesAreShortenedButStillFound(t *testing.T) {
	g, side := graph.New(), strings.Repeat("é", 1000)
	first, second := g.Add(side+"a"+side, graph.Identity{}), g.Add(side+"b"+side, graph.Identity{})
	again := g.Add(side+"a"+side, graph.Identity{})
	if p, err := g.Port(side + "b" + side + ":0"); err != nil || p.Node != second || g.Node(side+"a"+side) != first {
		t.Errorf("got %v and %v", p, err)
	}
	if name := again.Name(); len(name) > 512 || name == first.Name() || g.Node(name) != again {
		t.Errorf("the copy is named %s", name)
	}
}
