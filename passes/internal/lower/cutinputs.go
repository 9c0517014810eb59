package lower

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// Feeds is what the user has said about a graph's inputs, by their names in the model.
type Feeds struct {
	Inputs []string
	Shapes map[string]tensor.Shape
	Bound  map[string]*tensor.Tensor
}

// CutInputs makes an Input of each tensor that will be fed, and a constant of each that is bound.
// Once the user names inputs, those that have a default and are not named keep it for good.
func CutInputs(g *graph.Graph, feeds Feeds) error {
	if err := fixShapes(g, feeds); err != nil {
		return err
	}
	names := slices.Concat(feeds.Inputs, slices.Sorted(maps.Keys(feeds.Bound)))
	ports := make([]graph.Port, len(names))
	cut := map[graph.Port]string{}
	for i, name := range names {
		p, err := analysis.FindInput(g, name)
		if err != nil {
			return fmt.Errorf("input %q: %w", name, err)
		}
		if other, taken := cut[p]; taken && other != name {
			return fmt.Errorf("the inputs %q and %q are the same tensor", other, name)
		}
		ports[i], cut[p] = p, name
	}
	var expected map[*graph.Node][]graph.Desc
	if slices.ContainsFunc(ports, func(p graph.Port) bool { return !graph.Is[graph.Input](p.Node) }) {
		// Only to learn the types of inner tensors, and their likely shapes. Whatever is wrong with the graph may yet be pruned.
		_ = rewrite.InferShapes(g, nil)
		expected = rewrite.InferExpected(g)
	}
	for _, n := range graph.NodesOf[graph.Input](g) {
		if _, named := cut[n.Out(0)]; !named && len(feeds.Inputs) > 0 && len(n.Inputs()) == 1 {
			n.Op = graph.Identity{}
		}
	}
	for i, name := range names {
		likely := ports[i].Desc()
		if descs := expected[ports[i].Node]; ports[i].Index < len(descs) {
			likely = descs[ports[i].Index]
		}
		if err := cutAt(g, ports[i], name, likely, feeds); err != nil {
			return err
		}
	}
	for _, n := range g.Nodes() {
		n.SetDescs() // what was inferred from the part now cut off no longer holds
	}
	return nil
}

func cutAt(g *graph.Graph, p graph.Port, name string, likely graph.Desc, feeds Feeds) error {
	n, desc := p.Node, graph.Desc{DType: p.Desc().DType}
	if declared, ok := n.Op.(graph.Input); ok {
		desc = declared.Desc
		n.SetInputs()
	} else {
		n = rewrite.Derive(g, p.Node, "fed", graph.Input{})
		n.Expected = []graph.Desc{likely.Like()} // any shape may be fed
		g.MoveUses(p, n.Out(0))
	}
	n.Op = graph.Input{Name: name, Desc: desc}
	if value, bound := feeds.Bound[name]; bound {
		if value == nil || !desc.Admits(value) {
			return fmt.Errorf("input %q is %s, but is bound to %s", name, desc, value)
		}
		n.Op, n.Expected = graph.Const{Value: value}, nil
	}
	return nil
}

// fixShapes gives inputs the shapes that the user has promised.
func fixShapes(g *graph.Graph, feeds Feeds) error {
	for _, name := range slices.Sorted(maps.Keys(feeds.Shapes)) {
		p, err := analysis.FindInput(g, name)
		if err != nil {
			return fmt.Errorf("the shape of %q: %w", name, err)
		}
		input, isInput := p.Node.Op.(graph.Input)
		fixed := graph.Describe(input.Desc.DType, feeds.Shapes[name]...)
		switch fits := func(declared, size int) bool { return declared < 0 || declared == size }; {
		case !isInput:
			return fmt.Errorf("%q is given a shape, but is not an input", name)
		case input.Desc.Ranked && !slices.EqualFunc(input.Desc.Shape, fixed.Shape, fits):
			return fmt.Errorf("input %q is %s, and cannot have the shape %s", name, input.Desc, fixed.Shape)
		}
		p.Node.Op = graph.Input{Name: input.Name, Desc: fixed}
	}
	return nil
}
