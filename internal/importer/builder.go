package importer

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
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
	asked int // how many inputs, from the first on, the mapping has looked at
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
func (b *Builder) Inputs() []graph.Port {
	b.asked = len(b.stub.Inputs())
	return b.stub.Inputs()
}

// Has reports whether input i is given.
func (b *Builder) Has(i int) bool {
	b.asked = max(b.asked, i+1)
	return i < len(b.stub.Inputs()) && b.stub.In(i).Desc().Value != op.Absent
}

// CheckNoMoreInputs fails the node if it is given an input after the last that the mapping has looked at.
func (b *Builder) CheckNoMoreInputs() {
	for i := b.asked; i < len(b.stub.Inputs()) && b.err == nil; i++ {
		if b.Has(i) {
			b.Fail("input %d is not supported", i)
		}
	}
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
		if b.err == nil && p.Node != nil && p.Desc().Value == op.Absent && slices.Contains(b.stub.Inputs(), p) {
			b.Fail("input %d is missing", slices.Index(b.stub.Inputs(), p))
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
	return b.Add(elementwise.CastLike{}, b.Const(tensor.Scalar(value)), x)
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
