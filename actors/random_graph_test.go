package actors_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Every value of a random graph is a row of integers, so that any two combine and results are exact.
const width = 4

var rowDesc = graph.Describe(tensor.Int32, 1, width)

func rows(seed int, shape ...int) *tensor.Tensor {
	t := op.Must(tensor.New(tensor.Int32, shape...))
	for i := range t.Len() {
		op.Values[int32](t)[i] = int32((seed+i)*(seed+3*i+1)%23 - 7)
	}
	return t
}

// The pieces of state that a random graph uses.
const (
	resourceVariable = iota
	refVariable
	endlessIterator
	stateCount
)

var stateOps = [stateCount]graph.Op{
	variable.Variable{Name: "resource", Desc: rowDesc}, variable.Variable{Name: "ref", Desc: rowDesc, Ref: true}, dataset.Iterator{Name: "endless"},
}

// heavy scrambles a row, in place if it may. It claims to be costly, so that streams form.
type heavy struct{ trap *trap }

func (heavy) Spec() graph.Spec                   { return graph.Spec{Name: "Heavy", Inputs: 1, Outputs: 1} }
func (heavy) Cost(_, _ []graph.Desc) float64     { return 1e9 }
func (heavy) Infer(in []graph.Desc) []graph.Desc { return []graph.Desc{in[0].Like()} }
func (o heavy) Run(c *op.Call) error {
	y := op.Values[int32](c.OutputOver(0, tensor.Int32, c.In(0).Shape(), 0))
	for i, v := range op.Values[int32](c.In(0)) {
		y[i] = v*31 + v>>3 + int32(i)
	}
	return o.trap.step()
}

// digest boils a row down to a scalar from 0 to 3.
type digest struct{}

func (digest) Spec() graph.Spec { return graph.Spec{Name: "Digest", Inputs: 1, Outputs: 1} }
func (digest) Run(c *op.Call) error {
	row := op.Values[int32](c.In(0))
	op.Values[int32](c.Output(0, tensor.Int32))[0] = (row[0] + row[1]>>1 + row[3]>>2) & 3
	return nil
}

// author draws one random graph.
type author struct {
	*rapid.T
	trap *trap
	// racy leaves the accesses to a variable unordered.
	racy        bool
	usesEndless bool
	nodesLeft   int
	frames      int
}

func (a *author) below(n int) int { return rapid.IntRange(0, n-1).Draw(a.T, "choice") }

// scope is the root graph, or one branch or loop body.
type scope struct {
	*author
	graph *graph.Graph
	depth int
	// values are live exactly when the scope runs. Those in outer may also be live when it does not.
	values, outer []graph.Port
	// Each access to a piece of state waits for its token, and leaves a new one.
	tokens, handles [stateCount]graph.Port
}

func (s *scope) node(o graph.Op, inputs ...graph.Port) *graph.Node {
	s.nodesLeft--
	return s.graph.Add(fmt.Sprint("n", s.graph.Len()), o, inputs...)
}

func (s *scope) do(o graph.Op, inputs ...graph.Port) graph.Port { return s.node(o, inputs...).Out(0) }
func (s *scope) constant(t *tensor.Tensor) graph.Port           { return s.do(graph.Const{Value: t}) }
func (s *scope) number(v int) graph.Port                        { return s.constant(tensor.Scalar(int32(v))) }
func (s *scope) ints(v ...int64) graph.Port                     { return s.constant(tensor.Vector(v...)) }

// value prefers the latest.
func (s *scope) value() graph.Port { return s.values[len(s.values)-1-s.below(len(s.values))] }

func (s *scope) operand() graph.Port {
	if len(s.outer) > 0 && s.below(3) == 2 {
		return s.outer[s.below(len(s.outer))]
	}
	return s.value()
}

// marker returns a node that is live when p is, for a control edge.
func (s *scope) marker(p graph.Port) *graph.Node { return s.node(graph.Identity{}, p) }

func (s *scope) predicate() graph.Port {
	return s.do(elementwise.Binary{Fn: elementwise.Less}, s.do(digest{}, s.value()), s.number(2))
}

func (s *scope) fill(statements int) {
	const deepest = 3
	for ; statements > 0 && s.nodesLeft > 0; statements-- {
		choices := []func(){s.costly, s.arithmetic, s.access, s.view, s.costly, s.literal, s.stack, s.access}
		if s.depth < deepest {
			choices = append(choices, s.switchAndMerge, s.frameLoop, s.ifOrCase, s.whileLoop, s.call, s.switchAndMerge)
		}
		// Rapid favours small numbers, and two draws even that out.
		choices[(s.below(len(choices))+5*s.below(len(choices)))%len(choices)]()
	}
}

func (s *scope) give(values ...graph.Port) { s.values = append(s.values, values...) }

func (s *scope) costly() { s.give(s.do(heavy{s.trap}, s.value())) }

func (s *scope) arithmetic() {
	n := s.node(elementwise.Binary{Fn: []elementwise.BinaryFn{elementwise.Add, elementwise.Sub, elementwise.Mul}[s.below(3)]}, s.value(), s.operand())
	if s.below(4) == 3 {
		n.AddControl(s.marker(s.operand()))
	}
	s.give(n.Out(0))
}

func (s *scope) literal() {
	s.give(s.node(graph.Const{Value: rows(s.below(4), 1, width)}).AddControl(s.marker(s.value())).Out(0))
}

func (s *scope) view() {
	switch s.below(3) {
	case 0:
		s.give(s.do(graph.Identity{}, s.value()))
	case 1:
		s.give(s.do(array.Reshape{}, s.do(array.Reshape{}, s.value(), s.ints(2, -1)), s.ints(1, width)))
	default:
		s.give(s.node(array.Split{N: 2}, s.do(array.Concat{}, s.value(), s.operand(), s.ints(0)), s.ints(0)).Outs()...)
	}
}

func (s *scope) stack() {
	stacked := s.do(array.ParallelConcat{Result: graph.Describe(tensor.Int32, 2, width)}, s.operand(), s.value())
	s.give(s.node(array.Split{N: 2}, stacked, s.ints(0)).Outs()...)
}

func (s *scope) access() {
	which := s.below(stateCount)
	var n *graph.Node
	switch handle, how := s.handles[which], s.below(4); {
	case which == endlessIterator:
		n, s.usesEndless = s.node(dataset.IteratorGetNext{Descs: []graph.Desc{rowDesc}}, handle), true
	case how == 0:
		n = s.node(variable.UpdateVariable{How: indexing.UpdateAdd}, handle, s.value())
	case how == 1:
		n = s.node(variable.AssignVariable{}, handle, s.value())
	case which == resourceVariable:
		n = s.node(variable.ReadVariable{}, handle)
	default:
		n = s.node(add, s.do(graph.Identity{}, handle), s.value())
	}
	after := s.tokens[which]
	if s.racy {
		after = s.value()
	}
	n.AddControl(s.marker(after))
	s.tokens[which] = s.marker(s.tokens[which]).AddControl(n).Out(0)
	s.give(n.Outs()...)
}

// passed is the number of tensors that go into and come out of each inner scope: two values, then the tokens.
const passed = 2 + stateCount

func (s *scope) export() []graph.Port {
	return append([]graph.Port{s.value(), s.value()}, s.tokens[:]...)
}

func (s *scope) adopt(ports []graph.Port) {
	s.give(ports[:2]...)
	copy(s.tokens[:], ports[2:passed])
}

// inner fills a scope that starts from the given tensors, and returns those that it ends with.
func (s *scope) inner(g *graph.Graph, ports, outer []graph.Port, handles [stateCount]graph.Port) []graph.Port {
	in := &scope{author: s.author, graph: g, depth: s.depth + 1, outer: outer, handles: handles}
	in.adopt(ports)
	in.fill(s.below(6))
	return in.export()
}

func (s *scope) switchAndMerge() {
	predicate, ports := s.predicate(), s.export()
	var switches []*graph.Node
	for _, p := range ports {
		switches = append(switches, s.node(graph.Switch{}, p, predicate))
	}
	var sides [2][]graph.Port
	for side := range sides {
		for i, n := range switches {
			ports[i] = n.Out(side)
		}
		handles := s.handles
		for i := range s.below(stateCount + 1) {
			handles[i] = s.node(graph.Switch{}, handles[i], predicate).Out(side)
		}
		sides[side] = s.inner(s.graph, ports, slices.Concat(s.outer, s.values), handles)
	}
	for i := range ports {
		ports[i] = s.do(graph.Merge{}, sides[0][i], sides[1][i])
	}
	if s.adopt(ports); s.below(3) == 2 {
		s.give(s.do(add, s.value(), ports[0].Node.Out(1)))
	}
}

func (s *scope) frameLoop() {
	s.frames++
	frame := fmt.Sprint("loop", s.frames)
	invariant := func(p graph.Port) graph.Port { return s.do(graph.Enter{Frame: frame, Invariant: true}, p) }
	var merges, body, exits []graph.Port
	for _, p := range append(s.export(), s.do(digest{}, s.value())) {
		merges = append(merges, s.do(graph.Merge{}, s.do(graph.Enter{Frame: frame}, p)))
	}
	zero := s.number(0)
	zero.Node.AddControl(s.marker(s.value()))
	more := s.do(elementwise.Binary{Fn: elementwise.Greater}, merges[passed], invariant(zero))
	for _, merge := range merges {
		turn := s.node(graph.Switch{}, merge, more)
		body, exits = append(body, turn.Out(1)), append(exits, s.do(graph.Exit{}, turn.Out(0)))
	}
	handles := s.handles
	for i := range handles {
		handles[i] = invariant(handles[i])
	}
	next := s.inner(s.graph, body, []graph.Port{invariant(s.operand())}, handles)
	for i, p := range append(next, s.do(elementwise.Binary{Fn: elementwise.Sub}, body[passed], s.number(1))) {
		merges[i].Node.SetInputs(merges[i].Node.In(0), s.do(graph.NextIteration{}, p))
	}
	s.adopt(exits)
}

// arguments are what each function takes: the passed tensors, a variable's handle, an invariant and a counter.
func (s *scope) arguments() []graph.Port {
	return append(s.export(), s.handles[resourceVariable], s.value(), s.do(digest{}, s.value()))
}

const handleArg, invariantArg, counterArg = passed, passed + 1, passed + 2

func (s *scope) function(results func(f *scope, args []graph.Port) []graph.Port) *graph.Function {
	f := &scope{author: s.author, graph: graph.New()}
	var args []graph.Port
	for i := range counterArg + 1 {
		args = append(args, f.do(graph.Arg{Index: i}))
	}
	for i, p := range results(f, args) {
		f.node(graph.Retval{Index: i}, p)
	}
	return graph.NewFunction("f", f.graph)
}

func (s *scope) body(f *scope, args []graph.Port) []graph.Port {
	handles := [stateCount]graph.Port{args[handleArg], f.do(stateOps[refVariable]), f.do(stateOps[endlessIterator])}
	return s.inner(f.graph, args, args[invariantArg:counterArg], handles)
}

func (s *scope) call() {
	s.adopt(s.node(graph.Call{Body: s.function(s.body)}, s.arguments()...).Outs())
}

func (s *scope) ifOrCase() {
	first, second := s.function(s.body), s.function(s.body)
	o, selector := graph.Op(graph.If{Then: first, Else: second}), s.predicate()
	if s.below(2) == 1 {
		o, selector = graph.Case{Branches: []*graph.Function{first, second, s.function(s.body)}}, s.do(digest{}, s.value())
	}
	s.adopt(s.node(o, append([]graph.Port{selector}, s.arguments()...)...).Outs())
}

func (s *scope) whileLoop() {
	cond := s.function(func(f *scope, args []graph.Port) []graph.Port {
		return []graph.Port{f.do(elementwise.Binary{Fn: elementwise.Greater}, args[counterArg], f.number(0))}
	})
	body := s.function(func(f *scope, args []graph.Port) []graph.Port {
		return append(s.body(f, args), args[handleArg], args[invariantArg], f.do(elementwise.Binary{Fn: elementwise.Sub}, args[counterArg], f.number(1)))
	})
	s.adopt(s.node(graph.While{Cond: cond, Body: body}, s.arguments()...).Outs())
}

// draw returns a graph with the inputs x and y that reads the named iterators once a step, and the names of its outputs.
func (a *author) draw(iterators []string) (g *graph.Graph, outputs []string) {
	s := &scope{author: a, graph: graph.New()}
	s.give(s.constant(rows(1, 1, width)), s.do(graph.Input{Name: "x", Desc: rowDesc}), s.do(graph.Input{Name: "y"}))
	for i, o := range stateOps {
		s.tokens[i], s.handles[i] = s.values[i], s.do(o)
	}
	var elements []graph.Port
	for _, name := range iterators {
		elements = append(elements, s.do(dataset.IteratorGetNext{Descs: []graph.Desc{rowDesc}}, s.do(dataset.Iterator{Name: name})))
	}
	s.give(elements...)
	s.fill(2 + a.below(8) + a.below(8))
	for _, p := range slices.Concat(s.export(), s.values[len(s.values)-2:], elements) {
		outputs = append(outputs, p.String())
	}
	return s.graph, outputs
}
