package graph

// Function is a graph with Arg and Retval nodes, which is never changed once made.
// Every other leaf of it runs too, whenever the function does.
type Function struct {
	Name  string
	Graph *Graph
	// Args and Results count the Arg and Retval nodes.
	Args, Results int
	// Effect is the strongest effect of any node.
	Effect Effect
}

// NewFunction describes body, whose Arg and Retval nodes must each be numbered from zero.
func NewFunction(name string, body *Graph) *Function {
	f := &Function{Name: name, Graph: body}
	for _, n := range body.Nodes() {
		switch o := n.Op.(type) {
		case Arg:
			f.Args = max(f.Args, o.Index+1)
		case Retval:
			f.Results = max(f.Results, o.Index+1)
		default:
			f.Effect = max(f.Effect, o.Spec().Effect)
		}
	}
	return f
}

func (f *Function) String() string { return f.Name }

// Arg is a function's argument.
type Arg struct{ Index int }

// Spec implements Op.
func (Arg) Spec() Spec { return Spec{Name: "_Arg", Outputs: 1, Effect: Stateful} }

// Retval declares its input to be a result of the graph.
type Retval struct{ Index int }

// Spec implements Op.
func (Retval) Spec() Spec { return Spec{Name: "_Retval", Inputs: 1} }

// Call runs a function on its inputs.
type Call struct{ Body *Function }

// Spec implements Op.
func (o Call) Spec() Spec {
	return Spec{Name: "Call", Inputs: o.Body.Args, Outputs: o.Body.Results, Effect: o.Body.Effect}
}

// If runs Then if input 0, a boolean, is true, and else Else. Both take the other inputs.
type If struct{ Then, Else *Function }

// Spec implements Op.
func (o If) Spec() Spec {
	return Spec{Name: "If", Inputs: 1 + o.Then.Args, Outputs: o.Then.Results, Effect: max(o.Then.Effect, o.Else.Effect)}
}

// Case runs the branch that input 0, an int32, selects; the last one for any index out of range.
// All take the other inputs, and there is at least one.
type Case struct{ Branches []*Function }

// Spec implements Op.
func (o Case) Spec() Spec {
	spec := Spec{Name: "Case", Inputs: 1 + o.Branches[0].Args, Outputs: o.Branches[0].Results}
	for _, branch := range o.Branches {
		spec.Effect = max(spec.Effect, branch.Effect)
	}
	return spec
}

// While replaces its inputs by Body's results for as long as Cond, given the same values, returns true.
type While struct{ Cond, Body *Function }

// Spec implements Op.
func (o While) Spec() Spec {
	// Never pure: folding a loop could take for ever.
	return Spec{Name: "While", Inputs: o.Body.Args, Outputs: o.Body.Results, Effect: max(Stateful, o.Cond.Effect, o.Body.Effect)}
}

// WithFunctions returns g and the body of each function that it runs, however indirectly.
func (g *Graph) WithFunctions() []*Graph {
	graphs, seen := []*Graph{g}, map[*Function]bool{}
	for i := 0; i < len(graphs); i++ {
		for _, n := range graphs[i].nodes {
			for _, f := range n.Functions() {
				if !seen[f] {
					seen[f] = true
					graphs = append(graphs, f.Graph)
				}
			}
		}
	}
	return graphs
}

// Functions returns the functions that n runs directly.
func (n *Node) Functions() []*Function {
	if n.Removed() {
		return nil
	}
	switch o := n.Op.(type) {
	case Call:
		return []*Function{o.Body}
	case If:
		return []*Function{o.Then, o.Else}
	case Case:
		return o.Branches
	case While:
		return []*Function{o.Cond, o.Body}
	default:
		return nil
	}
}
