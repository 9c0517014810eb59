package importer

import (
	"slices"

	"github.com/gerun/gerun/graph"
)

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
		inner[n] = n == last || !graph.Is[graph.Const](n)
		if !inner[n] {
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
	for _, p := range b.stub.Inputs() {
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
