// Package sink builds the NetOutput node, for a model and for each copy of a function's body.
package sink

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// Plan collects the edges of a sink to come.
type Plan struct {
	Outputs  []graph.Output
	Ports    []graph.Port
	controls []*graph.Node
}

func (s *Plan) add(name string, p graph.Port, parentIndex int) {
	s.Outputs = append(s.Outputs, graph.Output{Name: name, ParentIndex: parentIndex})
	s.Ports = append(s.Ports, p)
}

func (s *Plan) addRetval(name string, retval *graph.Node, parentIndex int) {
	s.add(name, retval.In(0), parentIndex)
	s.controls = append(s.controls, retval.Controls()...)
}

func (s *Plan) AddNamed(g *graph.Graph, names []string) error {
	for _, name := range names {
		if n := g.Node(name); n != nil && graph.Is[graph.Retval](n) {
			s.addRetval(name, n, -1)
			continue
		}
		p, err := g.Port(name)
		if err != nil {
			return fmt.Errorf("output %q: %w", name, err)
		}
		s.add(name, p, -1)
	}
	return nil
}

func (s *Plan) AddDeclared(g *graph.Graph, retvals []*graph.Node, inFunction bool) {
	for _, retval := range retvals {
		parentIndex := -1
		if inFunction {
			parentIndex = retval.Op.(graph.Retval).Index
		}
		s.addRetval(retval.Name(), retval, parentIndex)
	}
	for _, leaf := range leaves(g) {
		if !graph.Is[graph.Retval](leaf) && !savesOrSummarises(leaf) {
			s.controls = append(s.controls, leaf)
		}
	}
}

func (s *Plan) AddLeaves(g *graph.Graph) error {
	const mostListed = 20
	var candidates []string
	var effect *graph.Node
	for _, leaf := range leaves(g) {
		if leaf.Op.Spec().Effect == graph.SideEffect || leaf.NumOutputs() == 0 || slices.ContainsFunc(leaf.Controls(), rewrite.ChangesState) {
			effect = cmp.Or(effect, leaf)
		}
		candidates = append(candidates, fmt.Sprintf("%q", leaf.Name()))
		for _, p := range leaf.Outs() {
			s.add(p.String(), p, -1)
		}
	}
	if len(candidates) > mostListed {
		candidates = append(candidates[:mostListed], fmt.Sprintf("and %d more", len(candidates)-mostListed))
	}
	switch {
	case effect != nil:
		return fmt.Errorf("the model declares no outputs, and %q has a side effect, so name outputs or targets; the candidates are %s",
			effect.Name(), strings.Join(candidates, ", "))
	case len(candidates) == 0:
		return errors.New("the model declares no outputs and has no leaves, so name outputs or targets")
	}
	return nil
}

func (s *Plan) Build(g *graph.Graph) *graph.Node {
	return g.Add("NetOutput", graph.NetOutput{Outputs: s.Outputs}, s.Ports...).AddControl(s.controls...)
}

// Finish adds the targets, removes the Retvals and refreshes the descriptions. Doing so twice changes nothing.
func Finish(g *graph.Graph, sink *graph.Node, targets []string) error {
	for _, name := range targets {
		target, err := g.Find(name)
		switch {
		case err != nil && slices.ContainsFunc(sink.Origins, func(o graph.Origin) bool { return o.Name == name }):
			// It was a Retval, which an earlier run has dealt with.
		case err != nil:
			return fmt.Errorf("target %q: %w", name, err)
		case graph.Is[graph.Retval](target):
			sink.From(target).AddControl(target.Sources()...)
		case target != sink:
			sink.AddControl(target)
		}
	}
	for _, retval := range graph.NodesOf[graph.Retval](g) {
		for _, user := range retval.ControlUsers() {
			user.RemoveControl(retval)
			user.AddControl(retval.Sources()...)
		}
		g.Remove(retval)
	}
	for _, p := range sink.Inputs() {
		sink.RemoveControl(p.Node)
	}
	rewrite.DescribeOutputs(sink)
	return nil
}

// AddToFunction is netOutput for a copy of a function's body. Each output remembers its index in the calling node.
func AddToFunction(body *graph.Graph) (*graph.Node, error) {
	retvals, err := SortedRetvals(body)
	if err != nil {
		return nil, err
	}
	plan := &Plan{}
	plan.AddDeclared(body, retvals, true)
	sink := plan.Build(body)
	return sink, Finish(body, sink, nil)
}

func SortedRetvals(g *graph.Graph) ([]*graph.Node, error) {
	index := func(n *graph.Node) int { return n.Op.(graph.Retval).Index }
	retvals := graph.NodesOf[graph.Retval](g)
	slices.SortStableFunc(retvals, func(a, b *graph.Node) int { return cmp.Compare(index(a), index(b)) })
	for i, retval := range retvals {
		if err := retval.Op.Spec().CheckInputs(len(retval.Inputs())); err != nil {
			return nil, retval.Wrap(err)
		}
		if i > 0 && index(retvals[i-1]) == index(retval) {
			return nil, retval.Errorf("has the index %d, as %q does", index(retval), retvals[i-1].Name())
		}
	}
	return retvals, nil
}

// leaves returns the nodes that nothing uses. Unused inputs are not results, and TensorFlow leaves
// unused nodes inside its loops and branches, which are none either.
func leaves(g *graph.Graph) []*graph.Node {
	structure, err := analysis.Analyze(g)
	return slices.DeleteFunc(g.Nodes(), func(n *graph.Node) bool {
		switch {
		case n.NumUsers() > 0 || graph.Is[graph.Input](n) || graph.Is[graph.Arg](n):
			return true
		case graph.Is[graph.Identity](n) && len(n.Controls()) == 0 && len(n.Inputs()) == 1 && graph.Is[graph.Switch](n.In(0).Node):
			return true
		default:
			return err == nil && structure.OutputFrame(n) != structure.Root
		}
	})
}

func savesOrSummarises(n *graph.Node) bool {
	kind := n.Origin().Op
	return strings.HasPrefix(kind, "Save") || strings.Contains(kind, "Summary")
}
