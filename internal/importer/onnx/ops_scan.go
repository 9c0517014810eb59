package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() { register(table{"Scan": mapScan}) }

// scan runs a body on the slices of some tensors. The body takes the state and a slice of each,
// and gives the state and a slice of each scan output.
type scan struct {
	def                          *onnxpb.GraphProto
	states                       int
	inputAxes, inputDirections   []int
	outputAxes, outputDirections []int
}

func mapScan(n *node) []graph.Port {
	n.Require("num_scan_inputs")
	inputs, scanned := n.Inputs(), n.Integer("num_scan_inputs", 0)
	if n.opset < 9 && len(inputs) > 0 {
		inputs = inputs[1:]
	}
	s := scan{def: n.subgraph("body"), states: len(inputs) - scanned}
	stacked := len(s.def.GetOutput()) - s.states
	if scanned < 1 || s.states < 0 || stacked < 0 {
		return n.Fail("cannot scan %d of %d inputs with a body that has %d outputs", scanned, len(inputs), len(s.def.GetOutput()))
	}
	if n.opset < 9 {
		s.inputAxes, s.inputDirections = make([]int, scanned), n.oneEach("directions", scanned)
		s.outputAxes, s.outputDirections = make([]int, stacked), make([]int, stacked)
		return s.overBatch(n, inputs)
	}
	s.inputAxes, s.inputDirections = n.oneEach("scan_input_axes", scanned), n.oneEach("scan_input_directions", scanned)
	s.outputAxes, s.outputDirections = n.oneEach("scan_output_axes", stacked), n.oneEach("scan_output_directions", stacked)
	return s.build(n.site(), inputs)
}

// oneEach reads a list of count integers, which are zeros if it is left out.
func (n *node) oneEach(name string, count int) []int {
	values := n.Integers(name)
	if len(values) == count {
		return values
	}
	if values != nil {
		n.Fail("attribute %q has %d values, want %d", name, len(values), count)
	}
	return make([]int, count)
}

// build returns nil if the node has failed.
func (s scan) build(at site, inputs []graph.Port) []graph.Port {
	l := at.newLoop()
	l.trips = at.add(lists.CommonLength{Axes: s.inputAxes}, inputs[s.states:]...)
	var state []*variable
	var arguments []graph.Port
	for i, p := range inputs[:s.states] {
		state = append(state, l.carry(p, graph.Desc{DType: p.Desc().DType}))
		arguments = append(arguments, state[i].current)
	}
	for i, p := range inputs[s.states:] {
		index := l.turn()
		if s.inputDirections[i] != 0 {
			index = l.add(elementwise.Binary{Fn: elementwise.Sub}, l.integer(-1), index)
		}
		arguments = append(arguments, l.add(indexing.Gather{}, l.take(p), index, l.integer(s.inputAxes[i])))
	}
	results := l.run(s.def, arguments)
	if results == nil {
		return nil
	}
	var scans []func() graph.Port
	for i, result := range results {
		if i < s.states {
			state[i].next = result
		} else {
			scans = append(scans, l.stack(result, hint(s.def.GetOutput(), i)))
		}
	}
	l.close()
	outputs := finals(state, scans)
	for i, p := range outputs[s.states:] {
		if s.outputDirections[i] != 0 {
			p = at.reversed(p)
		}
		if s.outputAxes[i] != 0 {
			p = at.add(array.MoveAxis{From: 0, To: s.outputAxes[i]}, p)
		}
		outputs[s.states+i] = p
	}
	return outputs
}

// overBatch maps opset 8's Scan, where every tensor starts with a batch axis and input 0 may give each sequence's length.
func (s scan) overBatch(n *node, inputs []graph.Port) []graph.Port {
	l := n.site().newLoop()
	l.trips = n.Add(lists.CommonLength{}, inputs...)
	row := func(p graph.Port) graph.Port { return l.add(indexing.Gather{}, l.take(p), l.turn()) }
	rows := make([]graph.Port, len(inputs))
	for i, p := range inputs {
		rows[i] = row(p)
	}
	var padding graph.Port
	if n.Has(0) {
		length := l.add(array.Reshape{}, row(n.In(0)), l.integers(1))
		padding = l.add(elementwise.Binary{Fn: elementwise.Sub}, l.add(lists.CommonLength{}, rows[s.states:]...), length)
		for i := s.states; i < len(rows); i++ {
			rows[i] = l.add(array.Slice{}, rows[i], l.integers(0), length)
		}
	}
	var scans []func() graph.Port
	for i, p := range s.build(l.site, rows) {
		if i >= s.states && n.Has(0) {
			pads := l.add(array.Concat{}, l.integers(0), padding, l.integer(0))
			p = l.add(array.Pad{Strict: true}, p, pads, l.constant(op.Absent), l.integers(0))
		}
		scans = append(scans, l.stack(p, graph.Desc{}))
	}
	l.close()
	return finals(nil, scans)
}

// reversed turns x around along its first axis.
func (s site) reversed(x graph.Port) graph.Port {
	return s.add(array.Slice{}, x, s.integers(-1), s.constant(tensor.Vector[int64](math.MinInt64)), s.integers(0), s.integers(-1))
}
