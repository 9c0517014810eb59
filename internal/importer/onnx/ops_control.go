package onnx

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{"If": conditional, "Loop": generalLoop, "SequenceMap": sequenceMap})
}

func conditional(n *node) []graph.Port {
	predicate, then, otherwise := n.In(0), n.site().newBody(), n.site().newBody()
	thenResults, elseResults := then.run(n.subgraph("then_branch"), nil), otherwise.run(n.subgraph("else_branch"), nil)
	if !n.Check(nil) || len(thenResults) != len(elseResults) {
		return n.Fail("its branches have %d and %d outputs", len(thenResults), len(elseResults))
	}
	then.takeAll(otherwise.captured)
	shared := then.captured
	o := graph.If{Then: then.seal("then", then.takeAll(shared), thenResults), Else: otherwise.seal("else", otherwise.takeAll(shared), elseResults)}
	return n.Emit(o, append([]graph.Port{predicate}, shared...)...)
}

// generalLoop maps Loop. Its body takes the turn, the condition and the state, and gives the condition, the state and
// the rows of the scan outputs. As in ONNX Runtime, the body's condition counts even if the node has none.
func generalLoop(n *node) []graph.Port {
	def, l := n.subgraph("body"), n.site().newLoop()
	if n.Has(0) && !isConstant(n.In(0), int64(math.MaxInt64)) { // which is how PyTorch writes a while loop
		l.trips = n.In(0)
	}
	start := n.Const(tensor.Scalar(true))
	if n.Has(1) {
		start = n.In(1)
	}
	l.going = l.carry(start, graph.Desc{DType: tensor.Bool})
	inputs := []graph.Port{l.turn(), l.going.current}
	for i, p := range inputs {
		if hint(def.GetInput(), i).Rank() == 1 {
			inputs[i] = l.add(array.Reshape{}, p, l.integers(1))
		}
	}
	var state []*variable
	for i := 2; i < len(n.Inputs()); i++ {
		state = append(state, l.carry(n.In(i), graph.Desc{DType: hint(def.GetInput(), i).DType}))
		inputs = append(inputs, state[i-2].current)
	}
	results := l.run(def, inputs)
	if len(results) < 1+len(state) {
		return n.Fail("its body has %d outputs, too few for a condition and %d values", len(results), len(state))
	}
	l.going.next = results[0]
	for i, v := range state {
		v.next = results[1+i]
	}
	var scans []func() graph.Port
	for i := 1 + len(state); i < len(results); i++ {
		scans = append(scans, l.stack(results[i], hint(def.GetOutput(), i)))
	}
	l.simplify(results)
	l.close()
	return finals(state, scans)
}

// simplify drops the condition of a loop that only counts, and the counter of one that never looks at it.
func (l *loop) simplify(results []graph.Port) {
	next, start := source(l.going.next), l.going.initial
	stays := next == l.going.current || next == l.standIns[source(start)] || isConstant(next, true)
	if l.trips.Node != nil && stays && start.Desc().Rank() == 0 {
		if !isConstant(start, true) { // the product folds away unless the condition is fed
			l.trips = l.outer.add(elementwise.Binary{Fn: elementwise.Mul}, l.trips, l.outer.add(elementwise.CastLike{}, start, l.trips))
		}
		l.drop(l.going, tensor.Scalar(true))
		l.going = nil
	}
	if l.trips.Node == nil && l.counter.current.Node.NumUsers() == 1 && !slices.Contains(results, l.counter.current) {
		l.drop(l.counter, tensor.Scalar[int64](0))
	}
}

// source looks through a few nodes that leave a boolean as it is.
func source(p graph.Port) graph.Port {
	const farthest = 16 // many nodes may look up one long chain
	for range farthest {
		idleCast := graph.Is[elementwise.Cast](p.Node) && p.Desc().DType == tensor.Bool && p.Node.In(0).Desc().DType == tensor.Bool
		if !idleCast && !graph.Is[graph.Identity](p.Node) {
			break
		}
		p = p.Node.In(0)
	}
	return p
}

// isConstant reports whether p is known to hold just that value. An initializer is not, since the user may feed another.
func isConstant[T bool | int64](p graph.Port, value T) bool {
	n := source(p).Node
	if !graph.Is[graph.Const](n) || n.Origin().Op == "Initializer" {
		return false
	}
	values, err := tensor.Data[T](n.Out(0).Desc().Value)
	return err == nil && len(values) == 1 && values[0] == value
}

// finals returns the state and the scan outputs of a closed loop.
func finals(state []*variable, scans []func() graph.Port) []graph.Port {
	var outputs []graph.Port
	for _, v := range state {
		outputs = append(outputs, v.final)
	}
	for _, scan := range scans {
		outputs = append(outputs, scan())
	}
	return outputs
}

// sequenceMap runs its body on each item of the inputs that are sequences, and the whole of those that are tensors.
func sequenceMap(n *node) []graph.Port {
	def, l := n.subgraph("body"), n.site().newLoop()
	var sequences, inputs []graph.Port
	for i := range max(len(n.Inputs()), 1) {
		switch p := n.In(i); {
		case i == 0 || p.Desc().DType == tensor.Opaque:
			sequences = append(sequences, p)
			inputs = append(inputs, l.add(lists.ListGet{DType: hint(def.GetInput(), i).DType}, l.take(p), l.turn()))
		case p.Desc().DType == tensor.Unknown:
			return n.Fail("cannot tell whether input %d is a sequence or a tensor", i)
		default:
			inputs = append(inputs, l.take(p))
		}
	}
	l.trips = n.Add(lists.CommonLength{}, sequences...)
	var lists []*variable
	for _, item := range l.run(def, inputs) {
		lists = append(lists, l.collect(item))
	}
	l.close()
	return finals(lists, nil)
}
