package effects

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// ReadReferences makes the reads of ref variables explicit. Identities and control flow pass such a variable on as
// a reference. The op that computes with it gets a read, which happens when that op is otherwise ready to run.
func ReadReferences(g *graph.Graph, _ *rewrite.Env) error {
	references := findReferences(g)
	for _, n := range g.Nodes() {
		if references[n] {
			continue
		}
		var ready *graph.Node
		for i, p := range n.Inputs() {
			if i < n.Op.Spec().Handles || p.Index > 0 || !references[p.Node] {
				continue
			}
			read := rewrite.Derive(g, n, "read", variable.ReadVariable{}, p)
			read.SetDescs(p.Desc())
			switch {
			case graph.IsMerge(n):
			case graph.Is[graph.NetOutput](n):
				if ready == nil {
					ready = rewrite.Derive(g, n, "ready", graph.NoOp{}).AddAfter(n.Sources()...)
				}
				read.Origins = p.Node.Origins
				read.AddAfter(ready)
			default:
				if ready == nil {
					ready = rewrite.Derive(g, n, "ready", graph.NoOp{}).AddControl(slices.DeleteFunc(analysis.Feeders(n), rewrite.IsPlainConst)...)
				}
				read.AddControl(ready)
			}
			n.SetInput(i, read.Out(0))
		}
	}
	return nil
}

// findReferences returns the nodes whose first output is a reference. A Merge that may also get a value gives a
// value. Nothing can stand between it and its Enter or NextIteration, so those then give values too.
func findReferences(g *graph.Graph) map[*graph.Node]bool {
	references := map[*graph.Node]bool{}
	pending := slices.DeleteFunc(graph.NodesOf[variable.Variable](g), func(n *graph.Node) bool { return !n.Op.(variable.Variable).Ref })
	for i := 0; i < len(pending); i++ {
		if n := pending[i]; !references[n] {
			references[n] = true
			pending = append(pending, slices.DeleteFunc(n.Out(0).Users(), func(user *graph.Node) bool { return !passesOn(user) })...)
		}
	}
	isValue := func(p graph.Port) bool { return p.Index > 0 || !references[p.Node] }
	for i := 0; i < len(pending); i++ {
		n := pending[i]
		if !references[n] || !passesOn(n) || !slices.ContainsFunc(n.Inputs(), isValue) {
			continue
		}
		demoted := []*graph.Node{n}
		for _, p := range n.Inputs() {
			if graph.IsMerge(n) && rewrite.IsLoopEdge(p) {
				demoted = append(demoted, p.Node)
			}
		}
		for _, d := range demoted {
			delete(references, d)
			pending = append(pending, d.Users()...)
		}
	}
	return references
}

// passesOn reports whether n's first output is one of its inputs, untouched.
func passesOn(n *graph.Node) bool {
	switch n.Op.(type) {
	case graph.Identity, graph.Enter, graph.Exit, graph.NextIteration, graph.Merge:
		return true
	default:
		return false
	}
}
