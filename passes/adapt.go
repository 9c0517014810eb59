package passes

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// Usage says how a graph is going to be run. Inputs go by the names that they are fed under.
type Usage struct {
	// Shapes are typical of the inputs. They guide the planner, and other shapes still run.
	Shapes map[string]tensor.Shape
	// Batched inputs are not read from the feeds. They are the components of an element of the session's
	// iterator of that name, in this order.
	Batched  []string
	Iterator string
}

// Adapt fits a graph that has been through [Run] to a usage, so that it can be planned for that.
func Adapt(g *graph.Graph, usage Usage) error {
	inputs := map[string]*graph.Node{}
	for _, n := range graph.NodesOf[graph.Input](g) {
		input := n.Op.(graph.Input)
		inputs[input.Name] = n
		if shape, given := usage.Shapes[input.Name]; given {
			n.Expected = []graph.Desc{graph.Describe(input.Desc.DType, shape...)}
		}
	}
	if len(usage.Batched) > 0 {
		if err := readFromIterator(g, inputs, usage); err != nil {
			return err
		}
	}
	return rewrite.ExpectShapes(g, nil)
}

// readFromIterator gives the users of the batched inputs a get-next node to read, and stages that like any other.
// The inputs stay, unread, so that a run still checks its feeds against them.
func readFromIterator(g *graph.Graph, inputs map[string]*graph.Node, usage Usage) error {
	var element dataset.IteratorGetNext
	var expected []graph.Desc
	for _, name := range usage.Batched {
		input := inputs[name]
		if input == nil {
			return fmt.Errorf("%q is not one of the graph's inputs", name)
		}
		element.Descs, expected = append(element.Descs, input.Op.(graph.Input).Desc), append(expected, input.Expected...)
	}
	getNext := g.Add(usage.Iterator, element, g.Add(usage.Iterator+"/Iterator", dataset.Iterator{Name: usage.Iterator}).Out(0))
	if len(expected) == len(element.Descs) {
		getNext.Expected = expected
	}
	for i, name := range usage.Batched {
		component := g.Add(inputs[name].Name()+"/batch", graph.Identity{}, getNext.Out(i))
		component.Origins, component.Device = []graph.Origin{inputs[name].Origin()}, inputs[name].Device
		component.SetDescs(element.Descs[i])
		g.MoveUses(inputs[name].Out(0), component.Out(0))
	}
	if err := iteratorOp(g, nil); err != nil {
		return err
	}
	return endOfSequenceAddControl(g, nil)
}
