// Package startup makes the state that a SavedModel's sessions start from. It does so once for each program,
// and only for the variables and tables that the program needs. Those that the program never changes become constants.
package startup

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// State is the variables and tables of a program before its first step. It never changes. The zero value has none.
type State struct {
	// Constants are the values of the variables that are compiled in.
	Constants map[string]*tensor.Tensor

	handles   map[string]*tensor.Tensor // of all that is compiled in
	variables map[string]*tensor.Tensor
	tables    []*state.Table
}

// Request describes a program.
type Request struct {
	Model *importer.Model
	// Roots are the program's outputs, targets and init nodes, in the model's graph.
	Roots []*graph.Node
	// Settable reports whether the user will set a variable, which then cannot be a constant.
	Settable func(name string) bool
	// Run runs nodes of the model once, on the state in Load's env.
	Run func(targets []string) error
}

// Load restores what the program needs into env's store, and runs the part of the model's init op that concerns it.
func Load(env *runenv.Env, r Request) (*State, error) {
	used := usesOf(r.Roots...)
	needed := maps.Clone(used)
	initialisers := initialisersOf(r.Model, needed)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if restore := r.Model.Restores[name]; restore != nil {
			if err := cmp.Or(env.Stopped(), restore(env)); err != nil {
				return nil, err
			}
		}
	}
	if len(initialisers) > 0 {
		if err := r.Run(initialisers); err != nil {
			return nil, err
		}
	}
	return divide(env.Store, used, r.Settable), nil
}

// initialisersOf returns the parts of the model's init op that touch needed state, and adds all that they touch to it.
func initialisersOf(model *importer.Model, needed uses) []string {
	if model.Init == "" {
		return nil
	}
	parts := map[string]uses{}
	for _, n := range ungroup(model.Graph.Node(model.Init)) {
		parts[n.Name()] = usesOf(n)
	}
	var chosen []string
	for before := -1; before < len(chosen); {
		before = len(chosen)
		for name, touched := range parts {
			if touched.meets(needed) {
				maps.Copy(needed, touched)
				chosen = append(chosen, name)
				delete(parts, name)
			}
		}
	}
	slices.Sort(chosen)
	return chosen
}

// ungroup returns the nodes that a tree of NoOps waits for.
func ungroup(root *graph.Node) []*graph.Node {
	var parts []*graph.Node
	seen := map[*graph.Node]bool{}
	for pending := []*graph.Node{root}; len(pending) > 0; pending = pending[1:] {
		switch n := pending[0]; {
		case seen[n]:
		case graph.Is[graph.NoOp](n):
			pending = append(pending, n.Controls()...)
		default:
			parts = append(parts, n)
		}
		seen[pending[0]] = true
	}
	return parts
}

func (u uses) meets(other uses) bool {
	for name := range u {
		if _, shared := other[name]; shared {
			return true
		}
	}
	return false
}

// divide sorts what is in the store into what is compiled in and what each session gets a copy of.
func divide(store *runenv.Store, used uses, settable func(string) bool) *State {
	s := &State{Constants: map[string]*tensor.Tensor{}, handles: map[string]*tensor.Tensor{}, variables: map[string]*tensor.Tensor{}}
	values, tables := state.Variables(store), runenv.All[state.Table](store)
	for name, changed := range used {
		switch value, table := values[name], tables[name]; {
		case value != nil && (changed || settable(name)):
			s.variables[name] = value
		case value != nil:
			s.Constants[name], s.handles[name] = value, state.ConstantVariable(name, value)
		case table != nil && changed:
			s.tables = append(s.tables, table)
		case table != nil:
			s.handles[name] = table.Handle()
		}
	}
	return s
}

// Freeze puts the constants into a clone of the model's graph.
func (s *State) Freeze(g *graph.Graph) {
	for _, n := range g.Nodes() {
		resource, ok := n.Op.(variable.Resource)
		if !ok || s.handles[resource.ResourceName()] == nil {
			continue
		}
		value := s.handles[resource.ResourceName()]
		if variable, ok := n.Op.(variable.Variable); ok && variable.Ref {
			value = s.Constants[variable.Name]
		}
		n.Op = graph.Const{Value: value}
		n.SetInputs()
	}
}

// Seed gives a new session's empty store the state that it may change. Nothing is copied until it does.
func (s *State) Seed(store *runenv.Store) {
	// Only what a store holds already can make these fail.
	for name, value := range s.variables {
		_ = state.SetVariable(store, name, value)
	}
	for _, table := range s.tables {
		_ = table.CopyTo(store)
	}
}
