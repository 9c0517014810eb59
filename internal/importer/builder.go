package importer

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Builder turns one node of a model into nodes of the graph.
//
// It starts from a stub: a node that has the model node's name, origin and edges, and perhaps users already.
// Its methods report no errors. The first failure sticks, and Finish leaves it in the stub.
type Builder struct {
	graph *graph.Graph
	stub  *graph.Node
	made  []*graph.Node
	err   error
}

// NewBuilder starts on a stub, whose op is a graph.Unsupported with as many outputs as are used.
func NewBuilder(g *graph.Graph, stub *graph.Node) *Builder { return &Builder{graph: g, stub: stub} }

// Name is the name of the node being built.
func (b *Builder) Name() string { return b.stub.Name() }

// Fail records why the node cannot be mapped. It returns nil, so that a mapping can end with it.
func (b *Builder) Fail(format string, args ...any) []graph.Port {
	b.Check(fmt.Errorf(format, args...))
	return nil
}

// Check is Fail for an error that may be nil, and reports whether all is well so far.
func (b *Builder) Check(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return b.err == nil
}

// Inputs returns all data inputs of the model's node.
func (b *Builder) Inputs() []graph.Port { return b.stub.Inputs() }

// Has reports whether input i is given.
func (b *Builder) Has(i int) bool {
	return i < len(b.Inputs()) && b.stub.In(i).Desc().Value != op.Absent
}

// In returns input i, which is required.
func (b *Builder) In(i int) graph.Port {
	if !b.Has(i) {
		b.Fail("input %d is missing", i)
	}
	return b.Optional(i)
}

// Optional returns input i, or the constant op.Absent.
func (b *Builder) Optional(i int) graph.Port {
	if !b.Has(i) {
		return b.Const(op.Absent)
	}
	return b.stub.In(i)
}

// AddNode adds a node.
func (b *Builder) AddNode(o graph.Op, inputs ...graph.Port) *graph.Node {
	if !b.Check(o.Spec().CheckInputs(len(inputs))) || !b.checkGiven(o, inputs) {
		inputs = nil // they may be the zero ports of a mapping that has failed
	}
	n := b.graph.Add(b.Name(), o, inputs...)
	n.Origins = slices.Clip(b.stub.Origins)
	b.made = append(b.made, n)
	return n
}

// checkGiven fails if an input that the model left out is one that the op needs. Only kernels have optional inputs.
func (b *Builder) checkGiven(o graph.Op, inputs []graph.Port) bool {
	if _, computes := o.(op.Op); computes {
		inputs = inputs[:o.Spec().Inputs]
	}
	for _, p := range inputs {
		if b.err == nil && p.Node != nil && p.Desc().Value == op.Absent && slices.Contains(b.Inputs(), p) {
			b.Fail("input %d is missing", slices.Index(b.Inputs(), p))
		}
	}
	return b.err == nil
}

// Add adds a node and returns its first output.
func (b *Builder) Add(o graph.Op, inputs ...graph.Port) graph.Port {
	return b.AddNode(o, inputs...).Out(0)
}

// Emit adds a node and returns all its outputs. Most mappings end with it.
func (b *Builder) Emit(o graph.Op, inputs ...graph.Port) []graph.Port {
	return b.AddNode(o, inputs...).Outs()
}

// As maps onto an op that takes the same inputs as the model's node.
func (b *Builder) As(o graph.Op) []graph.Port { return b.Emit(o, b.Inputs()...) }

// Added is the number of nodes that the mapping has added so far.
func (b *Builder) Added() int { return len(b.made) }

// Const adds a constant.
func (b *Builder) Const(t *tensor.Tensor) graph.Port { return b.Add(graph.Const{Value: t}) }

// Int adds an int64 scalar.
func (b *Builder) Int(value int) graph.Port { return b.Const(tensor.Scalar(int64(value))) }

// Ints adds an int64 vector.
func (b *Builder) Ints(values ...int) graph.Port {
	return b.Const(tensor.Vector(Convert[int64](values)...))
}

// Like adds a scalar of x's element type, whatever that turns out to be.
func (b *Builder) Like(value float64, x graph.Port) graph.Port {
	return b.Add(ops.CastLike{}, b.Const(tensor.Scalar(value)), x)
}

// PassOrderOn has the node's users wait for its control inputs directly, whether those are dead or not.
// It first asks allow about the number of edges that this takes.
func (b *Builder) PassOrderOn(allow func(edges int) error) {
	sources, users := b.stub.Sources(), b.stub.ControlUsers()
	if !b.Check(allow(len(sources) * len(users))) {
		return
	}
	for _, user := range users {
		user.RemoveControl(b.stub)
		user.AddAfter(sources...)
	}
	b.stub.ClearControls()
	b.stub.AddAfter(sources...)
}

// Finish makes the stub the node that gives outputs, or a graph.Unsupported that carries the failure.
// The stub waits for every added node that has a side effect or no outputs, and those in turn wait for
// the stub's control inputs and for any of its data inputs that the mapping left unused.
func (b *Builder) Finish(outputs []graph.Port) {
	if b.err != nil {
		b.graph.Remove(b.made...)
		b.stub.Op = graph.Unsupported{Err: b.err, Outputs: b.stub.NumOutputs()}
		return
	}
	last := b.gather(outputs)
	b.dropUnused(last)
	b.passControlsOn()
	b.stub.Op = last.Op
	b.stub.SetInputs(last.Inputs()...)
	b.stub.ClearControls()
	b.stub.AddControl(last.Controls()...)
	b.graph.Remove(last)
}

// gather returns one added node that nothing uses, has exactly the outputs, and runs after every effect.
func (b *Builder) gather(outputs []graph.Port) *graph.Node {
	effects := slices.DeleteFunc(slices.Clone(b.made), func(n *graph.Node) bool {
		spec := n.Op.Spec()
		return spec.Effect != graph.SideEffect && spec.Outputs > 0
	})
	if len(b.made) > 0 {
		last := b.made[len(b.made)-1]
		others := slices.ContainsFunc(effects, func(n *graph.Node) bool { return n != last })
		if !others && last.NumUsers() == 0 && slices.Equal(last.Outs(), outputs) {
			return last
		}
	}
	if len(outputs) == 1 {
		return b.AddNode(graph.Identity{}, outputs...).AddControl(effects...)
	}
	return b.AddNode(graph.Tuple{N: len(outputs)}, outputs...).AddControl(effects...)
}

func (b *Builder) dropUnused(last *graph.Node) {
	for _, n := range slices.Backward(b.made) {
		if n != last && n.NumUsers() == 0 {
			b.graph.Remove(n)
		}
	}
	b.made = slices.DeleteFunc(b.made, (*graph.Node).Removed)
}

// passControlsOn gives the stub's control inputs, and its unused data inputs, to the first of the added nodes.
func (b *Builder) passControlsOn() {
	last := b.made[len(b.made)-1]
	inner, used := map[*graph.Node]bool{}, map[graph.Port]bool{}
	var first []*graph.Node
	for _, n := range b.made {
		if inner[n] = n == last || !graph.Is[graph.Const](n); !inner[n] {
			continue
		}
		if !slices.ContainsFunc(n.Sources(), func(source *graph.Node) bool { return inner[source] }) {
			first = append(first, n)
		}
		for _, p := range n.Inputs() {
			used[p] = true
		}
	}
	controls := b.stub.Controls()
	for _, p := range b.Inputs() {
		switch {
		case used[p]:
		case p.Node.NumOutputs() > 1: // only this output's deadness counts
			controls = append(controls, b.AddNode(graph.Identity{}, p))
		default:
			controls = append(controls, p.Node)
		}
	}
	const few = 8
	if len(first) > few && len(controls) > few { // an edge for each pair would be too many
		controls = []*graph.Node{b.AddNode(graph.NoOp{}).AddControl(controls...)}
	}
	for _, n := range first {
		n.AddControl(controls...)
	}
}
