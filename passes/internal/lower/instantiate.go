package lower

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/passes/internal/sink"
)

// argument is what a copy of a function reads in place of an Arg.
type argument struct {
	graph.Port
	// gated says that the value comes only when the copy is to run, so that its readers need no edge from the gate.
	gated bool
}

// instance is one copy of a function.
type instance struct {
	// results come after all side effects.
	results []graph.Port
	// last are the nodes that have run once the function has done all that it does with state. They include the gate.
	last []*graph.Node
}

// instantiate copies f into the graph, with its nodes named under s and the label. All of the copy waits for
// the gate and dies with it, unless that is nil.
func (e *expander) instantiate(s site, label string, f *graph.Function, args []argument, gate *graph.Node) (instance, error) {
	body, err := e.bodyOf(f)
	if err != nil {
		return instance{}, s.Wrap(err)
	}
	prefix := s.Name() + "/" + label
	copies := e.g.Include(body, prefix)
	sink := copies[body.Sink()]
	var nodes, argNodes []*graph.Node
	for _, original := range body.Nodes() {
		switch n := copies[original]; {
		case graph.Is[graph.Arg](n):
			argNodes = append(argNodes, n)
		case n != sink:
			nodes = append(nodes, n)
		}
	}
	switches := hasSwitch(body)
	effects, stateful := joinEffects(nodes, sink, switches)

	results := make([]*graph.Node, f.Results)
	for i, output := range sink.Op.(graph.NetOutput).Outputs {
		results[output.ParentIndex] = e.add(s, label+"result", graph.Identity{}, sink.In(i))
	}
	done := e.add(s, label+"effects", graph.NoOp{})
	effects.into(done)
	if len(done.Sources()) > 0 {
		nodes = append(nodes, done)
		stateful = append(stateful, done)
		for _, result := range results {
			result.AddControl(done)
		}
	}
	e.g.Remove(sink)
	nodes = append(nodes, results...)
	if switches {
		stateful = append(stateful, results...)
	}
	if gate != nil {
		stateful = append(stateful, gate)
		e.gateEntries(nodes, args, gate)
	}
	e.bindArgs(argNodes, args, gate)
	e.adopt(nodes, prefix, switches)

	copied := instance{last: stateful}
	for _, result := range results {
		copied.results = append(copied.results, result.Out(0))
	}
	return copied, nil
}

// bodyOf returns f's graph with a sink in place of its Retval nodes.
func (e *expander) bodyOf(f *graph.Function) (*graph.Graph, error) {
	if e.bodies[f] == nil {
		body := f.Graph.Clone()
		if _, err := sink.AddToFunction(body); err != nil {
			return nil, err
		}
		e.bodies[f] = body
	}
	return e.bodies[f], nil
}

// waits are the nodes to wait for: those that are live whenever their function is, and those that may be dead.
type waits struct{ live, mayBeDead []*graph.Node }

func (w waits) into(n *graph.Node) { n.AddControl(w.live...).AddAfter(w.mayBeDead...) }

// joinEffects returns the nodes of a copy that must run before any result is given, and those that only read state.
// In a body with Switch nodes of its own, an effect may be in a branch or a loop, so only the leaves stand for them.
func joinEffects(nodes []*graph.Node, sink *graph.Node, switches bool) (effects waits, readers []*graph.Node) {
	leaves := slices.DeleteFunc(slices.Clone(sink.Controls()), graph.Is[graph.Arg])
	if switches {
		return waits{mayBeDead: leaves}, nil
	}
	effects.live = leaves
	for _, n := range nodes {
		switch effect := n.Op.Spec().Effect; {
		case graph.Is[graph.Unsupported](n):
			// Its effect is unknown. If the model waits for it, it has one.
			if len(n.ControlUsers()) > 0 {
				effects.live = append(effects.live, n)
			}
		case effect == graph.SideEffect:
			effects.live = append(effects.live, n)
		case effect == graph.Stateful:
			readers = append(readers, n)
		}
	}
	return effects, readers
}

// gateEntries gives an edge from the gate to each node of a copy that could otherwise run without it.
func (e *expander) gateEntries(nodes []*graph.Node, args []argument, gate *graph.Node) {
	gated := func(source *graph.Node) bool {
		if arg, ok := source.Op.(graph.Arg); ok {
			return args[arg.Index].gated
		}
		return !rewrite.IsPlainConst(source)
	}
	for _, n := range nodes {
		sources := slices.Clone(n.Controls())
		for _, p := range n.Inputs() {
			sources = append(sources, p.Node)
		}
		// One gated input does not hold back the parts of an inner function that never read it.
		if !rewrite.IsPlainConst(n) && (n.Functions() != nil || !slices.ContainsFunc(sources, gated)) {
			n.AddControl(gate)
		}
	}
}

// bindArgs makes the readers of each Arg read the argument. The node itself stays for any control edges from it.
func (e *expander) bindArgs(argNodes []*graph.Node, args []argument, gate *graph.Node) {
	for _, n := range argNodes {
		value := args[n.Op.(graph.Arg).Index].Port
		e.g.MoveUses(n.Out(0), value)
		if n.NumUsers() == 0 {
			e.g.Remove(n)
			continue
		}
		n.Op = graph.Identity{}
		n.SetInputs(value)
		if gate != nil {
			n.AddControl(gate)
		}
	}
}

// adopt queues the nodes of a copy that need expanding in turn, and gives its hand-written loops frames of their own.
func (e *expander) adopt(nodes []*graph.Node, prefix string, switches bool) {
	frames := map[string]string{}
	for _, n := range nodes {
		if e.wanted(n) {
			e.pending = append(e.pending, site{n, switches})
		}
		nameWithin(n, prefix)
		if enter, ok := n.Op.(graph.Enter); ok {
			if frames[enter.Frame] == "" {
				frames[enter.Frame] = e.newFrame(prefix + enter.Frame)
			}
			n.Op = graph.Enter{Frame: frames[enter.Frame], Invariant: enter.Invariant}
		}
	}
}

func (e *expander) newFrame(name string) string {
	for name == "" || e.frames[name] {
		name += "'"
	}
	e.frames[name] = true
	return name
}
