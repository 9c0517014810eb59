package passes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// network draws a random chain of layers. It computes each as it goes, and so can drop those that do not fit.
type network struct {
	*rapid.T
	graph  *graph.Graph
	feeds  interp.Feeds
	random *rand.Rand
	// earlier holds the results that a layer may join or the graph may give.
	earlier []value
	depth   int
}

// value is a port with what it will hold, in a loop's first turn. The tensor is nil if its op refused its inputs.
type value struct {
	port graph.Port
	*tensor.Tensor
}

// below draws twice, to even out rapid's liking for small numbers.
func (n *network) below(count int) int {
	choice := rapid.IntRange(0, count-1)
	return (choice.Draw(n.T, "choice") + 7*choice.Draw(n.T, "choice")) % count
}

func (n *network) flip() bool { return rapid.Bool().Draw(n.T, "flip") }

func pick[T any](n *network, choices ...T) T { return choices[n.below(len(choices))] }

func (n *network) node(o graph.Op, inputs ...graph.Port) *graph.Node {
	return n.graph.Add(fmt.Sprint("n", n.graph.Len()), o, inputs...)
}

func (n *network) do(o op.Op, inputs ...value) value {
	var ports []graph.Port
	var tensors []*tensor.Tensor
	for _, in := range inputs {
		if in.Tensor == nil {
			return value{}
		}
		ports, tensors = append(ports, in.port), append(tensors, in.Tensor)
	}
	results, err := op.Eval(n.Context(), o, tensors...)
	if err != nil {
		return value{}
	}
	return value{n.node(o, ports...).Out(0), results[0]}
}

func (n *network) constant(t *tensor.Tensor) value {
	return value{n.node(graph.Const{Value: t}).Out(0), t}
}
func (n *network) number(v float32) value { return n.constant(tensor.Scalar(v)) }

func (n *network) ints(values ...int) value {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return n.constant(tensor.Vector(wide...))
}

func (n *network) noise(shape []int) *tensor.Tensor {
	t := op.Must(tensor.New(tensor.Float32, shape...))
	for i := range t.Len() {
		op.Values[float32](t)[i] = float32(n.random.NormFloat64() / 2)
	}
	return t
}

// feed adds an input of which some dimensions, or even the rank, are not known.
func (n *network) feed(t *tensor.Tensor) value {
	name, desc := fmt.Sprint("x", len(n.feeds)), graph.Describe(t.DType(), t.Shape()...)
	for axis := range desc.Shape {
		if n.below(4) == 3 {
			desc.Shape[axis] = -1
		}
	}
	if n.below(12) == 11 {
		desc = graph.Desc{DType: t.DType()}
	}
	n.feeds[name] = t
	return value{n.node(graph.Input{Name: name, Desc: desc}).Out(0), t}
}

// weights are mostly constant.
func (n *network) weights(shape ...int) value {
	if n.below(6) == 5 {
		return n.feed(n.noise(shape))
	}
	return n.constant(n.noise(shape))
}

func (n *network) size() int { return pick(n, 3, 1, 2, 4, 4, 5, 8, 17) }

// axis may count from the end.
func (n *network) axis(x value) int { return n.below(x.Rank()) - pick(n, 0, x.Rank()) }

func (n *network) draw() (outputs []string) {
	shape := []int{pick(n, 1, 2), n.size(), n.size(), n.size()}
	x := n.feed(n.noise(shape[pick(n, 0, 0, 0, 1, 2):]))
	n.earlier = []value{x}
	outputs = []string{n.chain(x, 2+n.below(12)).port.String()}
	if n.below(3) == 2 {
		outputs = append(outputs, pick(n, n.earlier...).port.String())
	}
	return outputs
}

func (n *network) chain(x value, length int) value {
	layers := []func(value) value{
		n.transpose, n.broadcast, n.convolve, n.activate, n.product, n.reduce, n.pad, n.slice, n.normalise, n.join,
		n.broadcast, n.convolve, n.transpose, n.pool, n.reshape, n.attend, n.broadcast, n.branch, n.loop,
	}
	for range length {
		y := pick(n, layers...)(x)
		if y.Tensor != nil && y.Rank() > 0 && y.Rank() <= 5 && y.Len() > 0 && y.Len() < 8000 && largest(y.Tensor) < 50 {
			x, n.earlier = y, append(n.earlier, y)
		}
	}
	return x
}

// branch runs one of two chains.
func (n *network) branch(x value) value {
	if n.depth == 2 {
		return value{}
	}
	taken := n.below(2)
	sides := n.node(graph.Switch{}, x.port, n.feed(tensor.Scalar(taken == 1)).port)
	var results [2]value
	for side := range results {
		results[side] = n.nested(value{sides.Out(side), x.Tensor})
	}
	return value{n.node(graph.Merge{}, results[0].port, results[1].port).Out(0), results[taken].Tensor}
}

// nested adds a chain that is live only when x is, and whose results stay inside it.
func (n *network) nested(x value) value {
	outside := n.earlier
	n.earlier, n.depth = append(slices.Clip(outside), x), n.depth+1
	defer func() { n.earlier, n.depth = outside, n.depth-1 }()
	return n.chain(x, n.below(5))
}

// loop runs a chain twice, keeping x's shape.
func (n *network) loop(x value) value {
	if n.depth == 2 {
		return value{}
	}
	enter := graph.Enter{Frame: fmt.Sprint("loop", n.graph.Len())}
	turns := n.node(graph.Const{Value: tensor.Scalar[float32](2)}).AddControl(n.node(graph.Identity{}, x.port))
	carried, counter := n.node(graph.Merge{}, n.node(enter, x.port).Out(0)), n.node(graph.Merge{}, n.node(enter, turns.Out(0)).Out(0))
	more := n.node(elementwise.Binary{Fn: elementwise.Greater}, counter.Out(0), n.number(0).port).Out(0)
	turn, left := n.node(graph.Switch{}, carried.Out(0), more), n.node(graph.Switch{}, counter.Out(0), more)
	start := value{turn.Out(1), x.Tensor}
	y := n.nested(start)
	if !y.Shape().Equal(x.Shape()) {
		y = n.binary(elementwise.Add, start, n.do(reduce.Reduce{Kind: reduce.ReduceMean}, y))
	}
	y = n.unary(elementwise.Tanh, y)
	fewer := n.node(elementwise.Binary{Fn: elementwise.Sub}, left.Out(1), n.number(1).port)
	carried.SetInputs(carried.In(0), n.node(graph.NextIteration{}, y.port).Out(0))
	counter.SetInputs(counter.In(0), n.node(graph.NextIteration{}, fewer.Out(0)).Out(0))
	return value{n.node(graph.Exit{}, turn.Out(0)).Out(0), y.Tensor}
}
