package streams

import (
	"errors"
	"reflect"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
)

// packedCopies is how many times over a graph's weights may be packed, where nodes share them in different ways.
const packedCopies = 4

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

// prepare returns n's kernel, and the inputs whose elements that no longer needs. Nodes that use the same
// weights in the same way share a kernel, as the steps of an unrolled network do.
func (p *planner) prepare(n *graph.Node, o op.Op) (op.Kernel, []int) {
	const mostCompared = 16
	preparer, ok := o.(op.Preparer)
	if !ok {
		return o, nil
	}
	var weights graph.Port
	descs, made := n.InputDescs(), prepared{op: o}
	for i, d := range descs {
		input := preparedInput{desc: d}
		if d.Value != nil {
			if input.constant, input.desc = n.In(i), d.Like(); weights.Node == nil || d.Value.Len() > weights.Desc().Value.Len() {
				weights = n.In(i)
			}
		}
		made.inputs = append(made.inputs, input)
	}
	if at := slices.IndexFunc(p.prepared[weights], made.equal); at >= 0 {
		return p.prepared[weights][at].kernel, p.prepared[weights][at].absorbed
	}
	if p.packing.Left() == 0 {
		return o, nil
	}
	if made.kernel, made.absorbed = prepareSafely(preparer, descs); made.kernel == nil {
		return o, nil
	}
	if weights.Node != nil {
		p.packing.Spend(weights.Desc().Value)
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

var errPacked = errors.New("its value has been packed into a plan")

// release frees a constant once all its users have absorbed it, so that no model is in memory twice over.
func (p *planner) release(user *graph.Node, input int) {
	port := user.In(input)
	if !everywhere(port.Node) || slices.Index(user.Inputs(), port) != input || slices.Contains(user.Inputs()[input+1:], port) {
		return
	}
	if p.absorbed[port.Node]++; p.absorbed[port.Node] == port.Node.NumUsers() {
		port.Node.SetDescs(port.Desc().Like())
		port.Node.Op = graph.Unsupported{Err: errPacked, Outputs: 1}
	}
}
