package passes

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/passes/internal/effects"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// iteratorOp lets input overlap compute. Each get-next node outside every loop and branch gets a stream of its own,
// a MemcpyAsync that takes over its consumers, and an EndOfSequence that those consumers wait for.
func iteratorOp(g *graph.Graph, _ *Config) error {
	getNexts := graph.NodesOf[dataset.IteratorGetNext](g)
	if len(getNexts) == 0 {
		return nil
	}
	structure, err := analysis.Analyze(g)
	if err != nil {
		return err
	}
	sink, readers := g.Sink(), map[string]int{}
	for _, n := range g.Nodes() {
		for _, a := range effects.AccessesOf(n) {
			readers[a.State]++
		}
	}
	for _, n := range getNexts {
		if u := structure.Unit(n); u.Frame != structure.Root || u.Guard.Depth > 0 || n.NumOutputs() == 0 || isStaged(n) {
			continue
		}
		// Whether the dataset reads a variable is known only once it is made, so FetchAhead checks that itself.
		alone := !slices.ContainsFunc(effects.StatesBehind(n.In(0)), func(state string) bool { return readers[state] > 1 })
		stageGetNext(g, n, sink, alone && len(n.Controls()) == 0 && analysis.DataLike(n.In(0).Node))
	}
	return nil
}

func stageGetNext(g *graph.Graph, n, sink *graph.Node, fetchAhead bool) {
	staged := n.Op.(dataset.IteratorGetNext)
	staged.Staged = true
	n.Op, n.Stream = staged, "fetch/"+n.Name()

	memcpy := rewrite.Derive(g, n, "MemcpyAsync", graph.MemcpyAsync{N: n.NumOutputs()}, n.Outs()...)
	memcpy.Stream = "copy/" + n.Name()
	rewrite.Infer(memcpy)
	for _, p := range n.Outs() {
		g.MoveUses(p, memcpy.Out(p.Index))
	}
	g.MoveControls(n, memcpy)

	end := rewrite.Derive(g, n, "EndOfSequence", graph.EndOfSequence{}, n.Out(0))
	end.Stream = "end/" + n.Name()
	for _, consumer := range memcpy.Users() {
		consumer.AddControl(end)
	}

	if fetchAhead {
		// The edge from the copy is the cycle event: once step n's element is copied, step n+1's may be fetched.
		ahead := rewrite.Derive(g, n, "FetchAhead", dataset.FetchAhead{}, n.In(0)).AddControl(memcpy)
		ahead.Stream = n.Stream
		sink.AddAfter(ahead)
	}
}

func isStaged(n *graph.Node) bool {
	getNext, ok := n.Op.(dataset.IteratorGetNext)
	return ok && getNext.Staged
}
