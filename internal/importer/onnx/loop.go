package onnx

import (
	"cmp"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/tensor"
)

// loop builds a graph.While. Loop, Scan and SequenceMap differ only in its variables.
type loop struct {
	*body
	variables []*variable
	// counter counts the turns from zero. Trips, outside the loop, bounds it, and going says whether to go on.
	// All three are optional.
	counter, going *variable
	trips          graph.Port
}

// variable is a value that goes round a loop.
type variable struct {
	initial, final graph.Port // outside
	current, next  graph.Port // inside
}

func (s site) newLoop() *loop { return &loop{body: s.newBody()} }

func (s site) constant(t *tensor.Tensor) graph.Port { return s.add(graph.Const{Value: t}) }

func (s site) integer(value int) graph.Port { return s.constant(tensor.Scalar(int64(value))) }

func (s site) integers(values ...int) graph.Port {
	return s.constant(tensor.Vector(importer.Convert[int64](values)...))
}

// carry adds a variable, which keeps its value until its next is set.
func (l *loop) carry(initial graph.Port, d graph.Desc) *variable {
	v := &variable{initial: initial, current: l.argument(d)}
	v.next = v.current
	l.variables = append(l.variables, v)
	return v
}

// turn returns the number of the current turn.
func (l *loop) turn() graph.Port {
	if l.counter == nil {
		l.counter = l.carry(l.outer.integer(0), graph.Describe(tensor.Int64))
		l.counter.next = l.add(elementwise.Binary{Fn: elementwise.Add}, l.counter.current, l.integer(1))
	}
	return l.counter.current
}

// collect adds a list that gets the item of each turn.
func (l *loop) collect(item graph.Port) *variable {
	list := l.carry(l.outer.add(lists.ListNew{Item: graph.Desc{DType: item.Desc().DType}}), graph.Desc{DType: tensor.Opaque})
	list.next = l.add(lists.ListInsert{}, list.current, item)
	return list
}

// stack is collect for a tensor with a row for each turn, which the function returned gives once the loop is closed.
// The declared type shapes the tensor if there are no turns.
func (l *loop) stack(item graph.Port, declared graph.Desc) func() graph.Port {
	list, d := l.collect(item), item.Desc()
	if !d.Static() && declared.Ranked {
		d.Ranked, d.Shape = true, declared.Shape
	}
	return func() graph.Port {
		return l.outer.add(lists.ListStack{DType: cmp.Or(d.DType, declared.DType)}, list.final, l.outer.integers(d.Shape...))
	}
}

// drop takes a variable out of the loop, and has its readers read a constant.
func (l *loop) drop(v *variable, value *tensor.Tensor) {
	fixed := l.constant(value)
	l.scope.graph.MoveUses(v.current, fixed)
	l.variables = slices.DeleteFunc(l.variables, func(other *variable) bool { return other == v })
	for _, other := range l.variables {
		if other.next == v.current {
			other.next = fixed
		}
	}
}

// close adds the While, and sets the final value of each variable.
func (l *loop) close() {
	var trips *variable
	if l.trips.Node != nil {
		l.turn()
		trips = l.carry(l.trips, l.trips.Desc())
	}
	for _, outer := range l.captured {
		l.variables = append(l.variables, &variable{initial: outer, current: l.standIns[outer], next: l.standIns[outer]})
	}
	var initials, currents, nexts []graph.Port
	for _, v := range l.variables {
		initials, currents, nexts = append(initials, v.initial), append(currents, v.current), append(nexts, v.next)
	}
	while := l.outer.node(graph.While{Cond: l.condition(trips), Body: l.seal("body", currents, nexts)}, initials...)
	for i, v := range l.variables {
		v.final = while.Out(i)
	}
}

// condition builds the function that decides on each turn. Trips is nil if the loop has no bound.
func (l *loop) condition(trips *variable) *graph.Function {
	b := l.outer.newBody()
	arguments := make([]graph.Port, len(l.variables))
	for i := range arguments {
		arguments[i] = b.argument(graph.Desc{})
	}
	valueOf := func(v *variable) graph.Port { return arguments[slices.Index(l.variables, v)] }
	var tests []graph.Port
	if trips != nil {
		tests = append(tests, b.add(elementwise.Binary{Fn: elementwise.Less}, valueOf(l.counter), valueOf(trips)))
	}
	if l.going != nil {
		tests = append(tests, valueOf(l.going))
	}
	if len(tests) == 2 {
		tests = []graph.Port{b.add(elementwise.Binary{Fn: elementwise.And}, tests...)}
	}
	return b.seal("condition", arguments, tests)
}
