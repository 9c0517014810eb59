package streams

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/op"
)

// packedCopies is how many times over a graph's weights may be packed, where nodes share them in different ways.
const packedCopies = 4

// batchBytes is how much is packed before the weights that it came from are let go. So much of a model is in memory twice.
const batchBytes = 32 << 20

// preparedOp takes the place of an op that has seen its constant inputs.
type preparedOp struct {
	op     op.Op
	kernel op.Kernel
}

func (o preparedOp) Spec() graph.Spec     { return o.op.Spec() }
func (o preparedOp) Run(c *op.Call) error { return o.kernel.Run(c) }

func (o preparedOp) Cost(inputs, outputs []graph.Desc) float64 {
	return analysis.Cost(o.op, inputs, outputs)
}

func (o preparedOp) Infer(inputs []graph.Desc) []graph.Desc {
	if inferrer, ok := o.op.(op.Inferrer); ok {
		return inferrer.Infer(inputs)
	}
	return nil
}

// prepare lets each op see its constant inputs, as to pack its weights, on so many cores.
func prepare(ctx context.Context, g *graph.Graph, cores int) error {
	p := &packer{graph: g, budget: analysis.NewGrowthBudget(g, packedCopies), shared: map[graph.Port][]*packing{}, hollow: map[*graph.Node]*graph.Node{}}
	for _, n := range g.Nodes() {
		p.add(n, plan.Packs(ctx, n.Name()))
		if p.bytes < batchBytes {
			continue
		}
		if err := p.finishBatch(ctx, cores); err != nil {
			return err
		}
		// Or the collector would wait until the heap had doubled, and the next batch could not reuse this one's memory.
		runtime.GC()
	}
	return p.finishBatch(ctx, cores)
}

type packer struct {
	graph  *graph.Graph
	budget *analysis.GrowthBudget
	shared map[graph.Port][]*packing   // by their largest constant
	hollow map[*graph.Node]*graph.Node // by the constant that they stand for

	// The current batch: its packings, their size, and the nodes that use them or earlier ones.
	packings []*packing
	bytes    int64
	waiting  []waitingNode
}

type waitingNode struct {
	node    *graph.Node
	packing *packing
}

// packing is the making of a kernel from an op and its constant inputs.
type packing struct {
	preparedOp
	inputs   []packingInput
	descs    []graph.Desc // until it is done
	absorbed []int
}

// packingInput is what an op sees of an input. It names a constant by its port, so as not to keep the value alive.
type packingInput struct {
	constant graph.Port
	desc     graph.Desc
}

// add puts n in the batch. Nodes that use the same weights in the same way share a kernel, as the steps of an unrolled network do.
func (p *packer) add(n *graph.Node, packs bool) {
	const mostCompared = 16
	o, computes := n.Op.(op.Op)
	if _, prepares := n.Op.(op.Preparer); !computes || !prepares {
		return
	}
	if !packs {
		n.Op = preparedOp{o, o}
		return
	}
	var weights graph.Port
	job := &packing{preparedOp: preparedOp{o, o}, descs: n.InputDescs()}
	for i, d := range job.descs {
		input := packingInput{desc: d}
		if d.Value != nil {
			input.constant, input.desc = n.In(i), d.Like()
			if weights.Node == nil || d.Value.Len() > weights.Desc().Value.Len() {
				weights = n.In(i)
			}
		}
		job.inputs = append(job.inputs, input)
	}
	if at := slices.IndexFunc(p.shared[weights], job.equal); at >= 0 {
		p.waiting = append(p.waiting, waitingNode{n, p.shared[weights][at]})
		return
	}
	p.waiting = append(p.waiting, waitingNode{n, job})
	if p.budget.Left() == 0 {
		return
	}
	if plan.BuiltIn(o) {
		p.packings = append(p.packings, job)
	} else {
		job.run() // a user's Prepare need not be safe for concurrent use
	}
	if weights.Node != nil {
		p.budget.Spend(weights.Desc().Value)
		p.bytes += memory.Size(weights.Desc().Value)
		if weights.Node.NumUsers() > 1 && len(p.shared[weights]) < mostCompared {
			p.shared[weights] = append(p.shared[weights], job)
		}
	}
}

func (a *packing) equal(b *packing) bool {
	sameInput := func(x, y packingInput) bool { return x.constant == y.constant && reflect.DeepEqual(x.desc, y.desc) }
	return slices.EqualFunc(a.inputs, b.inputs, sameInput) && reflect.DeepEqual(a.op, b.op)
}

// finishBatch does the batch's packings, and gives its nodes their kernels.
func (p *packer) finishBatch(ctx context.Context, cores int) error {
	var claimed atomic.Int64
	var workers sync.WaitGroup
	for range min(cores, len(p.packings)) {
		workers.Go(func() {
			for i := claimed.Add(1); int(i) <= len(p.packings) && ctx.Err() == nil; i = claimed.Add(1) {
				p.packings[i-1].run()
			}
		})
	}
	workers.Wait()
	for _, w := range p.waiting {
		w.node.Op = w.packing.preparedOp
		for _, input := range w.packing.absorbed {
			p.release(w.node, input)
		}
	}
	p.packings, p.bytes, p.waiting = nil, 0, nil
	return ctx.Err()
}

// run leaves weights that make no sense for the op's own kernel to report, if it ever runs.
func (a *packing) run() {
	defer func() { a.descs, _ = nil, recover() }()
	if kernel, absorbed := a.op.(op.Preparer).Prepare(a.descs); kernel != nil {
		a.kernel, a.absorbed = kernel, absorbed
	}
}

// release leaves a node only the type and shape of a constant that it has absorbed. The constant is freed with its
// last user, so that no model is in memory twice over.
func (p *packer) release(user *graph.Node, input int) {
	if input >= len(user.Inputs()) {
		return
	}
	source := user.In(input).Node
	constant, ok := source.Op.(graph.Const)
	if !ok || !everywhere(source) {
		return
	}
	if p.hollow[source] == nil {
		p.hollow[source] = p.graph.Add(source.Name()+"/packed", graph.Const{Value: memory.Hollow(constant.Value)}).From(source)
	}
	user.SetInput(input, p.hollow[source].Out(0))
	if source.NumUsers() == 0 {
		p.graph.Remove(source)
		source.Op = graph.NoOp{}
		source.SetDescs()
	}
}
