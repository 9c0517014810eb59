package streams

import (
	"context"
	"reflect"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/op"
)

// packedCopies is how many times over a graph's weights may be packed, where nodes share them in different ways.
const packedCopies = 4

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

// prepare lets each op see its constant inputs, as to pack its weights.
func prepare(ctx context.Context, g *graph.Graph) error {
	p := &packer{graph: g, budget: analysis.NewGrowthBudget(g, packedCopies), prepared: map[graph.Port][]prepared{}, hollow: map[*graph.Node]*graph.Node{}}
	for _, n := range g.Nodes() {
		if err := ctx.Err(); err != nil {
			return err
		}
		o, computes := n.Op.(op.Op)
		if preparer, ok := n.Op.(op.Preparer); ok && computes {
			kernel, absorbed := p.kernelFor(n, o, preparer)
			n.Op = preparedOp{o, kernel}
			for _, input := range absorbed {
				p.release(n, input)
			}
		}
	}
	return nil
}

type packer struct {
	graph    *graph.Graph
	budget   *analysis.GrowthBudget
	prepared map[graph.Port][]prepared   // by their largest constant
	hollow   map[*graph.Node]*graph.Node // by the constant that they stand for
}

// prepared is a kernel that a node's op made of its constant inputs.
type prepared struct {
	op       op.Op
	inputs   []preparedInput
	kernel   op.Kernel
	absorbed []int
}

// preparedInput is what an op saw of an input. It names a constant by its port, so as not to keep the value alive.
type preparedInput struct {
	constant graph.Port
	desc     graph.Desc
}

// kernelFor returns n's kernel, and the inputs whose elements that no longer needs. Nodes that use the same
// weights in the same way share a kernel, as the steps of an unrolled network do.
func (p *packer) kernelFor(n *graph.Node, o op.Op, preparer op.Preparer) (op.Kernel, []int) {
	const mostCompared = 16
	var weights graph.Port
	descs, made := n.InputDescs(), prepared{op: o}
	for i, d := range descs {
		input := preparedInput{desc: d}
		if d.Value != nil {
			input.constant, input.desc = n.In(i), d.Like()
			if weights.Node == nil || d.Value.Len() > weights.Desc().Value.Len() {
				weights = n.In(i)
			}
		}
		made.inputs = append(made.inputs, input)
	}
	if at := slices.IndexFunc(p.prepared[weights], made.equal); at >= 0 {
		return p.prepared[weights][at].kernel, p.prepared[weights][at].absorbed
	}
	if p.budget.Left() == 0 {
		return o, nil
	}
	made.kernel, made.absorbed = prepareSafely(preparer, descs)
	if made.kernel == nil {
		return o, nil
	}
	if weights.Node != nil {
		p.budget.Spend(weights.Desc().Value)
		if weights.Node.NumUsers() > 1 && len(p.prepared[weights]) < mostCompared {
			p.prepared[weights] = append(p.prepared[weights], made)
		}
	}
	return made.kernel, made.absorbed
}

func (a prepared) equal(b prepared) bool {
	sameInput := func(x, y preparedInput) bool { return x.constant == y.constant && reflect.DeepEqual(x.desc, y.desc) }
	return slices.EqualFunc(a.inputs, b.inputs, sameInput) && reflect.DeepEqual(a.op, b.op)
}

// prepareSafely leaves weights that make no sense for the op's own kernel to report, if it ever runs.
func prepareSafely(o op.Preparer, inputs []graph.Desc) (kernel op.Kernel, absorbed []int) {
	defer func() { _ = recover() }()
	return o.Prepare(inputs)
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
