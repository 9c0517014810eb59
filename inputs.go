package gerun

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/streams"
)

// Input describes a tensor to feed: its name, its type and shape, and whether it has a default.
type Input = streams.Input

// Inputs returns the inputs that the model declares, or for a GraphDef all its placeholders.
// Those that a choice of outputs really needs are in the program's Plan.
func (m *Model) Inputs() []Input {
	var inputs []Input
	add := func(n *graph.Node) {
		if input, ok := n.Op.(graph.Input); ok {
			inputs = append(inputs, Input{Name: input.Name, Desc: input.Desc.Like(), Optional: len(n.Inputs()) > 0})
		}
	}
	if len(m.imported.Inputs) == 0 && m.imported.Signature == "" {
		for _, n := range m.imported.Graph.Nodes() {
			add(n)
		}
	}
	for _, name := range m.imported.Inputs {
		if port, err := analysis.FindInput(m.imported.Graph, name); err == nil {
			add(port.Node)
		}
	}
	return inputs
}

// Format is the layout that the model's images are taken to have where their shape does not tell:
// NCHW for ONNX, and NHWC for TensorFlow.
func (m *Model) Format() graph.Format { return m.imported.Format }
