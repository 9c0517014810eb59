package rewrite

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A rule returns another way to compute a node's outputs, made with the rewriter's methods, or nil.
// It need not think of control edges, origins or removing nodes, and may give up after it has added some.
type Rule func(r *Rewriter, n *graph.Node) []graph.Port

// Rewriter applies rules to the pure nodes of a graph.
type Rewriter struct {
	graph  *graph.Graph
	env    *runenv.Env
	budget *analysis.GrowthBudget
	node   *graph.Node   // being rewritten
	made   []*graph.Node // by the current rule
	// Principal is the node that errors of the replacement should name, if that is not the node itself.
	Principal *graph.Node
}

// Nodes tries the rules on each node, in the order given, and again on whatever replaces it.
func Nodes(g *graph.Graph, env *Env, nodes []*graph.Node, rules ...Rule) error {
	r := &Rewriter{graph: g, env: runenv.NewEnv(env.Context), budget: env.Growth(g)}
	r.env.Limits = env.Limits
	for _, n := range nodes {
		if err := r.env.Err(); err != nil {
			return err
		}
		if n.Removed() {
			continue
		}
		sources := n.Sources()
		ReadPast(g, n)
		for _, source := range sources {
			Discard(g, source)
		}
		for n != nil {
			n = r.apply(n, rules)
		}
	}
	return nil
}

// Forward is rewrite from the inputs to the sink.
func Forward(g *graph.Graph, env *Env, rules ...Rule) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	return Nodes(g, env, nodes, rules...)
}

// apply uses the first rule that fits, and returns the new node that gives n's first output, if there is one.
func (r *Rewriter) apply(n *graph.Node, rules []Rule) *graph.Node {
	if !IsPureOp(n) || len(n.After()) > 0 || r.budget.Left() == 0 {
		return nil
	}
	for _, try := range rules {
		r.node, r.made, r.Principal = n, nil, n
		outputs := try(r, n)
		if outputs != nil {
			r.replace(n, outputs)
		}
		for _, made := range slices.Backward(r.made) {
			Discard(r.graph, made)
		}
		if outputs != nil {
			if next := outputs[0].Node; slices.Contains(r.made, next) && !next.Removed() {
				return next
			}
			return nil
		}
	}
	return nil
}

func (r *Rewriter) replace(n *graph.Node, outputs []graph.Port) {
	r.made = slices.DeleteFunc(r.made, func(made *graph.Node) bool {
		return made.Removed() || IsConst(made) && made.NumUsers() > 0
	})
	replaced := r.replaced(n, outputs)
	var controls []*graph.Node
	for _, old := range replaced {
		controls = append(controls, old.Controls()...)
	}
	for i, p := range outputs {
		if !slices.Contains(r.made, p.Node) && len(controls) > 0 {
			outputs[i] = r.Add(graph.Identity{}, p)
		}
	}
	for _, made := range r.made {
		if !slices.ContainsFunc(made.Inputs(), func(p graph.Port) bool { return slices.Contains(r.made, p.Node) }) {
			made.AddControl(controls...)
		}
		made.From(r.Principal).From(replaced...)
	}
	for i, p := range outputs {
		if old := n.Out(i).Desc(); slices.Contains(r.made, p.Node) && p.Node.NumOutputs() == 1 {
			p.Node.SetDescs(moreCertain(p.Desc(), old))
		}
		r.graph.MoveUses(n.Out(i), p)
	}
	r.graph.MoveControls(n, outputs[0].Node)
	name, format := n.Name(), n.Format
	Discard(r.graph, n)
	if first := outputs[0].Node; slices.Contains(r.made, first) {
		first.Format = format
		r.graph.Rename(first, name)
	}
}

// replaced returns the nodes that lie between n and the values which its replacement starts from.
func (r *Rewriter) replaced(n *graph.Node, outputs []graph.Port) []*graph.Node {
	kept := slices.Clone(outputs)
	for _, made := range r.made {
		kept = append(kept, made.Inputs()...)
	}
	found := []*graph.Node{n}
	for i := 0; i < len(found); i++ {
		for _, p := range found[i].Inputs() {
			if !slices.Contains(kept, p) && !IsPlainConst(p.Node) && !slices.Contains(found, p.Node) {
				found = append(found, p.Node)
			}
		}
	}
	return found
}

// AddNode adds a node and describes its outputs.
func (r *Rewriter) AddNode(o graph.Op, inputs ...graph.Port) *graph.Node {
	n := r.graph.Add(r.node.Name(), o, inputs...)
	Infer(n)
	r.made = append(r.made, n)
	return n
}

// Add adds a node of one output, and folds it at once if its inputs are constants.
func (r *Rewriter) Add(o graph.Op, inputs ...graph.Port) graph.Port {
	n := r.AddNode(o, inputs...)
	if IsPureOp(n) && !slices.ContainsFunc(inputs, func(p graph.Port) bool { return !IsPlainConst(p.Node) }) {
		if values, err := interp.Evaluate(r.env, n); err == nil {
			n.Op = graph.Const{Value: values[0]}
			n.SetInputs()
		}
	}
	if constant, ok := n.Op.(graph.Const); ok {
		r.budget.Spend(constant.Value)
	}
	return n.Out(0)
}

// Emit is add for a rule's result.
func (r *Rewriter) Emit(o graph.Op, inputs ...graph.Port) []graph.Port {
	return []graph.Port{r.Add(o, inputs...)}
}

func (r *Rewriter) Constant(t *tensor.Tensor) graph.Port { return r.Add(graph.Const{Value: t}) }

func (r *Rewriter) Scalar(value float64) graph.Port { return r.Constant(tensor.Scalar(float32(value))) }

func (r *Rewriter) Ints(values ...int) graph.Port {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return r.Constant(tensor.Vector(wide...))
}

// Padded returns n's inputs, with op.Absent for optional ones up to count.
func (r *Rewriter) Padded(n *graph.Node, count int) []graph.Port {
	inputs := slices.Clone(n.Inputs())
	for len(inputs) < count {
		inputs = append(inputs, r.Constant(op.Absent))
	}
	return inputs
}

// Discard removes n if nothing uses it, and then whatever only n used.
func Discard(g *graph.Graph, n *graph.Node) {
	for pending := []*graph.Node{n}; len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if !n.Removed() && n.NumUsers() == 0 && (IsPureOp(n) || IsConst(n) || graph.Is[graph.Identity](n) || graph.Is[graph.NoOp](n)) {
			pending = append(pending, n.Sources()...)
			g.Remove(n)
			n.Op = graph.NoOp{} // lets go of a constant's value now, not when the pass ends
		}
	}
}

// moreCertain combines two true descriptions of one tensor.
func moreCertain(a, b graph.Desc) graph.Desc {
	if a.DType == tensor.Unknown {
		a.DType = b.DType
	}
	if !a.Ranked {
		a.Ranked, a.Shape = b.Ranked, b.Shape
	} else if a.Rank() == b.Rank() {
		a.Shape = slices.Clone(a.Shape)
		for i, dim := range b.Shape {
			a.Shape[i] = max(a.Shape[i], dim)
		}
	}
	return a
}
