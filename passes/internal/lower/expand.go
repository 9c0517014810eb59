// Package lower holds the passes that cut a graph to what is asked for, and flatten its functions and control flow.
package lower

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// expander replaces nodes that hold functions by copies of those functions. It works from the outside in, so
// that each node of the result is copied once.
type expander struct {
	g *graph.Graph
	// expand replaces one node, of those that wanted picks.
	expand func(e *expander, s site) error
	wanted func(*graph.Node) bool

	limits  limit.Limits
	sizes   map[*graph.Function]expansion
	bodies  map[*graph.Function]*graph.Graph
	frames  map[string]bool
	pending []site
}

// site is a node that is still to be expanded.
type site struct {
	*graph.Node
	// amongSwitches says that the model wrote Switch nodes around it, so that any one of its inputs may be dead.
	amongSwitches bool
}

// expansion is the size of a function once all within it is expanded.
type expansion struct{ nodes, depth int }

func (e *expander) run(env *rewrite.Env) error {
	e.limits = env.Limits
	e.sizes, e.bodies, e.frames = map[*graph.Function]expansion{}, map[*graph.Function]*graph.Graph{}, map[string]bool{}
	var effects []*graph.Node
	size, switches := e.g.Len(), hasSwitch(e.g)
	for _, n := range e.g.Nodes() {
		if enter, ok := n.Op.(graph.Enter); ok {
			e.frames[enter.Frame] = true
		}
		if rewrite.ChangesState(n) {
			effects = append(effects, n)
		}
		if e.wanted(n) {
			inner, err := e.measureNode(n, 1)
			size += inner.nodes
			if err == nil {
				err = e.limits.CheckNodes(size)
			}
			if err != nil {
				return n.Wrap(err)
			}
			e.pending = append(e.pending, site{n, switches})
		}
	}
	if len(e.pending) == 0 {
		return nil
	}
	for i := 0; i < len(e.pending); i++ {
		if err := e.expand(e, e.pending[i]); err != nil {
			return err
		}
		// The measure leaves out the nodes that join each copy to its surroundings.
		if err := e.limits.CheckNodes(e.g.Len()); err != nil {
			return err
		}
	}
	e.prune(effects)
	return nil
}

// prune removes what only unused results needed. An effect whose value went to an unused argument becomes a target.
func (e *expander) prune(effects []*graph.Node) {
	sink := e.g.Sink()
	needed := graph.Ancestors(sink)
	if slices.ContainsFunc(e.g.Nodes(), func(n *graph.Node) bool { return rewrite.ChangesState(n) && !needed[n] }) {
		sink.AddControl(slices.DeleteFunc(effects, func(n *graph.Node) bool { return needed[n] })...)
	}
	e.g.Prune(sink)
}

// measureNode sums the expansions of n's functions, which stand at the given depth.
func (e *expander) measureNode(n *graph.Node, depth int) (expansion, error) {
	var total expansion
	for _, f := range n.Functions() {
		size, err := e.measure(f, depth)
		if err != nil {
			return total, err
		}
		total = expansion{total.nodes + size.nodes, max(total.depth, size.depth)}
		if err := e.limits.CheckNodes(total.nodes); err != nil {
			return total, err
		}
	}
	return total, nil
}

func (e *expander) measure(f *graph.Function, depth int) (expansion, error) {
	size, known := e.sizes[f]
	if !known {
		size = expansion{depth: 1}
	}
	if err := e.limits.CheckNesting(depth - 1 + size.depth); err != nil || known {
		return size, err
	}
	for _, n := range graph.NodesOf[graph.Op](f.Graph) {
		inner, err := e.measureNode(n, depth+1)
		if err != nil {
			return size, err
		}
		size = expansion{size.nodes + limit.Weight(len(n.Sources())) + inner.nodes, max(size.depth, 1+inner.depth)}
		if err := e.limits.CheckNodes(size.nodes); err != nil {
			return size, err
		}
	}
	e.sizes[f] = size
	return size, nil
}

// add makes a node that is a part of s.
func (e *expander) add(s site, suffix string, o graph.Op, inputs ...graph.Port) *graph.Node {
	return rewrite.Derive(e.g, s.Node, suffix, o, inputs...)
}

// gateOf returns the node that all of s's expansion must wait for and die with, or nil if there is none.
func (e *expander) gateOf(s site) *graph.Node {
	controls := s.Controls()
	if s.amongSwitches {
		for _, p := range s.Inputs() {
			if !rewrite.IsPlainConst(p.Node) {
				controls = append(controls, e.add(s, "input", graph.Identity{}, p))
			}
		}
	}
	switch len(controls) {
	case 0:
		return nil
	case 1:
		return controls[0]
	default:
		return e.add(s, "gate", graph.NoOp{}).AddControl(controls...)
	}
}

// finish gives s's readers the results. What waits for s goes on doing so: s stays, as a NoOp that waits for last.
func (e *expander) finish(s site, results []graph.Port, last ...*graph.Node) {
	rewrite.Redirect(s.Node, results)
	s.Op = graph.NoOp{}
	s.SetInputs()
	s.SetDescs()
	s.ClearControls()
	s.AddControl(last...)
}

func hasSwitch(g *graph.Graph) bool { return len(graph.NodesOf[graph.Switch](g)) > 0 }
