package startup

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/variable"
)

// uses holds the names of the variables and tables that some nodes need, each with whether they may change it.
type uses map[string]bool

// usesOf looks at the roots and all that they depend on, inside functions too.
func usesOf(roots ...*graph.Node) uses {
	t := tracer{uses: uses{}, within: graph.Ancestors(roots...), entered: map[*graph.Function]bool{}, handleUses: map[parameter]handleUse{}}
	outer := slices.Collect(maps.Keys(t.within))
	for _, n := range outer {
		t.enter(n)
	}
	for _, n := range outer {
		if resource, ok := n.Op.(variable.Resource); ok {
			variable, _ := n.Op.(variable.Variable)
			name := resource.ResourceName()
			t.uses[name] = t.follow(n.Out(0), variable.Ref).changed || t.uses[name]
		}
	}
	return t.uses
}

// tracer follows handles to the ops that use them.
type tracer struct {
	uses       uses
	within     map[*graph.Node]bool
	entered    map[*graph.Function]bool
	handleUses map[parameter]handleUse
}

type parameter struct {
	function *graph.Function
	index    int
}

// handleUse is what becomes of a handle within one graph.
type handleUse struct {
	changed bool
	results []int // of the function, that may be the handle
}

// enter adds the nodes of n's functions. State that a function names itself is taken to be changed.
func (t *tracer) enter(n *graph.Node) {
	for _, f := range n.Functions() {
		if t.entered[f] {
			continue
		}
		t.entered[f] = true
		for _, inner := range graph.NodesOf[graph.Op](f.Graph) {
			t.within[inner] = true
			t.enter(inner)
			if resource, ok := inner.Op.(variable.Resource); ok {
				t.uses[resource.ResourceName()] = true
			}
		}
	}
}

// follow visits every reader of a handle. A reference is also the variable's value, to any op that does not ask for state.
func (t *tracer) follow(handle graph.Port, reference bool) handleUse {
	var f handleUse
	seen := map[graph.Port]bool{}
	for pending := []graph.Port{handle}; len(pending) > 0; pending = pending[1:] {
		p := pending[0]
		if seen[p] {
			continue
		}
		seen[p] = true
		for _, user := range p.Users() {
			for i, input := range user.Inputs() {
				if input == p && t.within[user] {
					pending = append(pending, t.step(&f, user, i, reference)...)
				}
			}
		}
	}
	return f
}

// step records what n does with the handle at input i, and returns the outputs that may be that handle.
func (t *tracer) step(f *handleUse, n *graph.Node, i int, reference bool) []graph.Port {
	switch o := n.Op.(type) {
	case graph.Identity, graph.Enter, graph.Exit, graph.NextIteration, graph.Merge:
		return []graph.Port{n.Out(0)}
	case graph.Tuple:
		return []graph.Port{n.Out(i)}
	case graph.Switch:
		return n.Outs()
	case graph.Retval:
		f.results = append(f.results, o.Index)
		return nil
	case graph.Call, graph.If, graph.Case, graph.While:
		if !reference {
			return t.stepInto(f, n, i)
		}
	}
	if spec := n.Op.Spec(); i < spec.Handles {
		// A reference that became its value would no longer serve as a handle.
		f.changed = f.changed || spec.Effect == graph.SideEffect || reference
	} else if !reference {
		f.changed = true // it goes where we cannot follow, as into a dataset
	}
	return nil
}

func (t *tracer) stepInto(f *handleUse, n *graph.Node, input int) []graph.Port {
	var outputs []graph.Port
	loop := graph.Is[graph.While](n)
	if loop {
		outputs = append(outputs, n.Out(input))
	}
	for _, function := range n.Functions() {
		index := input - (len(n.Inputs()) - function.Args)
		inner := t.handleUseOf(parameter{function, index})
		f.changed = f.changed || inner.changed
		for _, result := range inner.results {
			outputs = append(outputs, n.Out(result))
			// A handle that moves between a loop's variables is rare enough not to follow.
			f.changed = f.changed || loop && result != index
		}
	}
	return outputs
}

func (t *tracer) handleUseOf(p parameter) handleUse {
	f, known := t.handleUses[p]
	if !known {
		for _, arg := range graph.NodesOf[graph.Arg](p.function.Graph) {
			if arg.Op == (graph.Arg{Index: p.index}) {
				f = t.follow(arg.Out(0), false)
			}
		}
		t.handleUses[p] = f
	}
	return f
}
