// Package interp is a plain sequential interpreter. It folds constants, calls the functions of datasets, and is the
// oracle of the tests, so it runs a graph in any form: as imported, or after any pass.
package interp

import (
	"context"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Feeds gives the value of each Input node, by the name in its op.
type Feeds = map[string]*tensor.Tensor

// Run executes every node of g. It returns the named tensors, or without names the inputs of g's sink.
// Variables and iterators are those of ctx if it is a *runenv.Env, and otherwise new.
func Run(ctx context.Context, g *graph.Graph, feeds Feeds, outputs ...string) ([]*tensor.Tensor, error) {
	var ports []graph.Port
	if sink := g.Sink(); sink != nil && len(outputs) == 0 {
		ports = sink.Inputs()
	}
	for _, name := range outputs {
		p, err := g.Port(name)
		if err != nil {
			return nil, err
		}
		ports = append(ports, p)
	}
	f, err := prepare(g, ports, map[*graph.Function]*Function{})
	if err != nil {
		return nil, err
	}
	return f.start(ctx, feeds, nil)
}

// Function is a graph that is ready to be interpreted, by any number of goroutines at once.
type Function struct {
	structure *analysis.Structure
	results   []graph.Port
	callees   map[*graph.Function]*Function
}

// NewFunction prepares f. It fails if f holds nodes that are not supported.
func NewFunction(f *graph.Function) (*Function, error) {
	return prepareFunction(f, map[*graph.Function]*Function{})
}

// Results are the tensors of its graph that the function returns.
func (f *Function) Results() []graph.Port { return f.results }

// Call runs the function.
func (f *Function) Call(ctx context.Context, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	return f.start(ctx, nil, args)
}

func prepareFunction(f *graph.Function, callees map[*graph.Function]*Function) (*Function, error) {
	results := make([]graph.Port, f.Results)
	for _, retval := range graph.NodesOf[graph.Retval](f.Graph) {
		results[retval.Op.(graph.Retval).Index] = retval.In(0)
	}
	return prepare(f.Graph, results, callees)
}

func prepare(g *graph.Graph, results []graph.Port, callees map[*graph.Function]*Function) (*Function, error) {
	if err := g.CheckSupport(); err != nil {
		return nil, err
	}
	if err := g.Verify(); err != nil {
		return nil, err
	}
	for _, n := range g.Nodes() {
		for _, callee := range n.Functions() {
			if callees[callee] == nil {
				prepared, err := prepareFunction(callee, callees)
				if err != nil {
					return nil, err
				}
				callees[callee] = prepared
			}
		}
	}
	structure, err := analysis.Analyze(g)
	return &Function{structure: structure, results: results, callees: callees}, err
}

func (f *Function) start(ctx context.Context, feeds Feeds, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	env := runenv.Of(ctx)
	r := &run{
		Function: f, env: env, runner: runner.New(memory.NewCache(nil, env.Limits)),
		feeds: feeds, args: args, states: make([]state, f.structure.Size),
	}
	if err := r.frame(f.structure.Root); err != nil {
		return nil, err
	}
	results := make([]*tensor.Tensor, len(f.results))
	for i, p := range f.results {
		if r.value(p) == nil {
			return nil, p.Node.Wrap(analysis.ErrDeadOutput)
		}
		t, err := r.read(p)
		if err != nil {
			return nil, p.Node.Wrap(err)
		}
		results[i] = memory.Keep(t)
	}
	return results, nil
}

// run is one execution of a function.
type run struct {
	*Function
	env    *runenv.Env
	runner runner.Runner
	feeds  Feeds
	args   []*tensor.Tensor
	states []state // by unit
}

// state is what a node gave in the current turn. A nil output is dead.
type state struct {
	live      bool
	outputs   []*tensor.Tensor
	reference bool // the outputs that are Opaque refer to a variable, which the op that computes with them reads
}

func (r *run) stateOf(n *graph.Node) *state { return &r.states[r.structure.Unit(n).ID] }

func (r *run) value(p graph.Port) *tensor.Tensor {
	if s := r.stateOf(p.Node); s.live {
		return s.outputs[p.Index]
	}
	return nil
}

func (r *run) frame(frame *analysis.Frame) error {
	for _, u := range frame.Units {
		if u.Loop != nil {
			if err := r.loop(u.Loop); err != nil {
				return err
			}
			continue
		}
		next, err := r.node(u.Node)
		if err != nil {
			return err
		}
		if next.live || !graph.Is[graph.Exit](u.Node) {
			r.states[u.ID] = next
		}
	}
	return nil
}

func (r *run) loop(frame *analysis.Frame) error {
	for _, u := range frame.Units {
		r.states[u.ID] = state{}
	}
	again := true
	for _, enter := range frame.Enters {
		again = again && r.stateOf(enter).live
	}
	for again {
		if err := r.env.Stopped(); err != nil {
			return err
		}
		if err := r.frame(frame); err != nil {
			return err
		}
		for _, enter := range frame.Enters {
			r.stateOf(enter).live = enter.Op.(graph.Enter).Invariant
		}
		again = false
		for _, u := range frame.Units {
			again = again || u.Node != nil && graph.Is[graph.NextIteration](u.Node) && r.states[u.ID].live
		}
	}
	return nil
}

func (r *run) arg(index int) ([]*tensor.Tensor, error) {
	if index >= len(r.args) {
		return nil, fmt.Errorf("the function was given only %d arguments", len(r.args))
	}
	return r.args[index : index+1], nil
}
