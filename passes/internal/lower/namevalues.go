package lower

import (
	"regexp"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// NameValues puts an Identity after each value that the model computes and uses. The passes that must run replace
// calls, loops and tuples, but only optional ones remove an Identity, so the names reach the plan.
func NameValues(g *graph.Graph, _ *rewrite.Env) error {
	namedCopies{}.name(g)
	return nil
}

// namedCopies has the copy of each function in which the values are named. The originals belong to the model.
type namedCopies map[*graph.Function]*graph.Function

func (c namedCopies) name(g *graph.Graph) {
	for _, n := range g.Nodes() {
		n.Op = c.withCopies(n.Op)
		if !analysis.InModel(n) || !makesValues(n) {
			continue
		}
		for _, p := range n.Outs() {
			name := p.String()
			if p.Index < len(n.ValueNames) {
				name = n.ValueNames[p.Index]
			}
			if name != "" && len(p.Users()) > 0 {
				g.MoveUses(p, rewrite.Derive(g, n, "value", graph.Identity{Value: name}, p).Out(0))
			}
		}
	}
}

// makesValues is false for constants and state, and for the nodes that only route a value which another has made.
func makesValues(n *graph.Node) bool {
	switch n.Op.(type) {
	case graph.Const, graph.Arg, graph.Switch, graph.Enter, graph.NextIteration, variable.Resource:
		return false
	default:
		return !analysis.IsLoopMerge(n)
	}
}

func (c namedCopies) withCopies(o graph.Op) graph.Op {
	switch o := o.(type) {
	case graph.Call:
		return graph.Call{Body: c.of(o.Body)}
	case graph.If:
		return graph.If{Then: c.of(o.Then), Else: c.of(o.Else)}
	case graph.While:
		return graph.While{Cond: c.of(o.Cond), Body: c.of(o.Body)}
	case graph.Case:
		o.Branches = slices.Clone(o.Branches)
		for i, branch := range o.Branches {
			o.Branches[i] = c.of(branch)
		}
		return o
	default:
		return o
	}
}

func (c namedCopies) of(f *graph.Function) *graph.Function {
	if c[f] == nil {
		named := *f
		named.Graph, c[f] = f.Graph.Clone(), &named
		c.name(named.Graph)
	}
	return c[f]
}

// ownSuffix is what a graph adds to a name that is taken. The model knows nothing of it.
var ownSuffix = regexp.MustCompile(`#\d+`)

// nameWithin puts the path of a function's copy before the name of a value inside it.
func nameWithin(n *graph.Node, path string) {
	if identity, ok := n.Op.(graph.Identity); ok && identity.Value != "" {
		n.Op = graph.Identity{Value: ownSuffix.ReplaceAllString(path, "") + identity.Value}
	}
}
