package gerun

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// variants are the plans of a program's step that can be made only once it is run: one for the shapes that it is really fed,
// and one for each set of inputs that comes in batches. They share the kernels of the first plan, so no weight is packed again.
type variants struct {
	// graph has been through the passes, and its weights are in its ops.
	graph *graph.Graph
	// plain is the stage for runs without a batch, once that is settled.
	plain atomic.Pointer[stage]

	mu     sync.Mutex
	stages map[string]*stage // by the batched inputs
	closed bool
}

// keepGraph readies the program to plan variants of its main stage.
func (p *Program) keepGraph(g *graph.Graph) {
	p.variants.graph, p.variants.stages = g, map[string]*stage{}
	spec := p.device.Spec()
	isFree := func(input streams.Input) bool { return !input.Desc.Static() }
	if spec.Streams == 1 && spec.Devices == 1 || !slices.ContainsFunc(p.main.plan.Inputs, isFree) {
		p.variants.plain.Store(p.main) // no shape could change the plan
	}
}

// stageFor returns the stage for a run. The first run of each kind has it planned for its own shapes.
func (p *Program) stageFor(ctx context.Context, feeds Feeds, batched []string) (*stage, error) {
	v := &p.variants
	if settled := v.plain.Load(); settled != nil && len(batched) == 0 {
		return settled, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	key := fmt.Sprintf("%q", batched)
	if v.closed {
		return nil, ErrClosed
	}
	if v.stages[key] != nil {
		return v.stages[key], nil
	}
	usage := passes.Usage{Shapes: map[string]tensor.Shape{}, Batched: batched, Iterator: batchIterator}
	for _, input := range p.main.plan.Inputs {
		switch t := feeds[input.Name]; {
		case t != nil && input.Desc.Admits(t):
			usage.Shapes[input.Name] = t.Shape()
		case t != nil || !input.Optional:
			return p.main, nil // which refuses the feeds
		}
	}
	planned, err := p.planVariant(ctx, usage)
	if err != nil {
		return nil, err
	}
	v.stages[key] = planned
	if len(batched) == 0 {
		v.plain.Store(planned)
	}
	return planned, nil
}

func (p *Program) planVariant(ctx context.Context, usage passes.Usage) (_ *stage, err error) {
	defer contain("planning", &err)
	return p.planStep(ctx, p.variants.graph, &usage, p.main.setup)
}

func (v *variants) close() {
	v.mu.Lock()
	v.closed = true
	v.mu.Unlock()
	for _, s := range v.stages {
		s.executor.Close()
	}
}
