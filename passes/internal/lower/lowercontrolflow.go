package lower

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// ControlFlow rewrites If, Case and While as Switch, Merge, Enter, Exit and NextIteration.
func ControlFlow(g *graph.Graph, env *rewrite.Env) error {
	e := expander{g: g, wanted: func(n *graph.Node) bool { return n.Functions() != nil }, expand: (*expander).lower}
	return e.run(env)
}

func (e *expander) lower(s site) error {
	switch o := s.Op.(type) {
	case graph.If:
		predicate := e.selector(s)
		return e.lowerBranches(s, graph.Merge{}, []branch{{"then/", o.Then, predicate, 1}, {"else/", o.Else, predicate, 0}})
	case graph.Case:
		return e.lowerBranches(s, graph.Merge{MultiBatch: true}, e.caseBranches(s, o))
	case graph.While:
		return e.lowerWhile(s, o)
	default:
		return e.inlineCall(s)
	}
}

// branch is a function that runs when a Switch on the predicate gives the output side.
type branch struct {
	label     string
	body      *graph.Function
	predicate graph.Port
	side      int
}

// selector returns the predicate or index of a conditional, held back by its gate. All the rest depends on it.
func (e *expander) selector(s site) graph.Port {
	if gate := e.gateOf(s); gate != nil {
		return e.add(s, "selector", graph.Identity{}, s.In(0)).AddControl(gate).Out(0)
	}
	return s.In(0)
}

func (e *expander) caseBranches(s site, o graph.Case) []branch {
	index, last := e.selector(s), len(o.Branches)-1
	compare := func(fn elementwise.BinaryFn, value int) graph.Port {
		constant := e.add(s, "index", graph.Const{Value: tensor.Scalar(int32(value))})
		return e.add(s, "compare", elementwise.Binary{Fn: fn}, index, constant.Out(0)).Out(0)
	}
	var branches []branch
	for i, body := range o.Branches[:last] {
		branches = append(branches, branch{fmt.Sprintf("branch%d/", i), body, compare(elementwise.Equal, i), 1})
	}
	otherwise := e.add(s, "otherwise", elementwise.Binary{Fn: elementwise.Or}, compare(elementwise.Less, 0), compare(elementwise.GreaterEqual, last))
	return append(branches, branch{fmt.Sprintf("branch%d/", last), o.Branches[last], otherwise.Out(0), 1})
}

func (e *expander) lowerBranches(s site, merge graph.Merge, branches []branch) error {
	switches := map[[2]graph.Port]*graph.Node{}
	switched := func(value graph.Port, b branch) graph.Port {
		key := [2]graph.Port{value, b.predicate}
		if switches[key] == nil {
			switches[key] = e.add(s, "switch", graph.Switch{}, value, b.predicate)
		}
		return switches[key].Out(b.side)
	}
	// One more Merge than there are results joins the branches for whatever waits for s.
	merged := make([][]graph.Port, s.NumOutputs()+1)
	for _, b := range branches {
		pivot := e.add(s, b.label+"pivot", graph.Identity{}, switched(b.predicate, b))
		var args []argument
		for _, p := range s.Inputs()[1:] {
			args = append(args, argument{switched(p, b), true})
		}
		copied, err := e.instantiate(s, b.label, b.body, args, pivot)
		if err != nil {
			return err
		}
		finished := e.add(s, b.label+"finished", graph.Identity{}, pivot.Out(0)).AddControl(copied.last...)
		for i, p := range append(copied.results, finished.Out(0)) {
			merged[i] = append(merged[i], p)
		}
	}
	results := make([]graph.Port, len(merged))
	for i, inputs := range merged {
		results[i] = e.add(s, "merge", merge, inputs...).Out(0)
	}
	e.finish(s, results, results[len(results)-1].Node)
	return nil
}

// loopVariable is the nodes that carry one value from turn to turn.
type loopVariable struct {
	index        int // among the loop's inputs
	merge, leave *graph.Node
}

func (e *expander) lowerWhile(s site, o graph.While) error {
	frame, gate := e.newFrame(s.Name()), e.gateOf(s)
	initial, invariant := s.Inputs(), invariantsOf(o.Body)
	if !slices.Contains(invariant, false) {
		// Something must go round for the loop to turn.
		token := e.add(s, "token", graph.Const{Value: tensor.Scalar(true)})
		initial, invariant = append(initial, token.Out(0)), append(invariant, false)
	}
	var variables []loopVariable
	args := make([]argument, len(initial))
	for i, p := range initial {
		enter := e.add(s, "enter", graph.Enter{Frame: frame, Invariant: invariant[i]}, p)
		if gate != nil {
			enter.AddControl(gate)
		}
		args[i] = argument{Port: enter.Out(0)}
		if !invariant[i] {
			merge := e.add(s, "merge", graph.Merge{}, enter.Out(0))
			variables = append(variables, loopVariable{index: i, merge: merge})
			args[i] = argument{merge.Out(0), true}
		}
	}
	first := variables[0].index
	cond, err := e.instantiate(s, "cond/", o.Cond, args, e.add(s, "cond/pivot", graph.Identity{}, args[first].Port))
	if err != nil {
		return err
	}
	for i, v := range variables {
		turn := e.add(s, "switch", graph.Switch{}, v.merge.Out(0), cond.results[0])
		variables[i].leave = e.add(s, "exit", graph.Exit{}, turn.Out(0))
		args[v.index].Port = turn.Out(1)
	}
	pivot := e.add(s, "body/pivot", graph.Identity{}, args[first].Port)
	body, err := e.instantiate(s, "body/", o.Body, args, pivot)
	if err != nil {
		return err
	}
	next := body.results
	if first == len(next) {
		token := e.add(s, "body/token", graph.Identity{}, pivot.Out(0)).AddControl(body.last...)
		next = append(next, token.Out(0))
	}

	results := make([]graph.Port, len(initial))
	for _, v := range variables {
		v.merge.SetInputs(v.merge.In(0), e.add(s, "next", graph.NextIteration{}, next[v.index]).Out(0))
		results[v.index] = v.leave.Out(0)
	}
	ended := variables[0].leave
	for i, p := range initial {
		if invariant[i] {
			results[i] = e.add(s, "unchanged", graph.Identity{}, p).AddControl(ended).Out(0)
		}
	}
	e.finish(s, results, ended)
	return nil
}

// invariantsOf reports for each of a loop body's arguments whether the body passes it on unchanged.
func invariantsOf(body *graph.Function) []bool {
	invariant := make([]bool, body.Args)
	for _, retval := range graph.NodesOf[graph.Retval](body.Graph) {
		source := retval.In(0)
		for graph.Is[graph.Identity](source.Node) || graph.Is[graph.Tuple](source.Node) {
			source = source.Node.In(source.Index)
		}
		index := retval.Op.(graph.Retval).Index
		arg, isArg := source.Node.Op.(graph.Arg)
		invariant[index] = isArg && arg.Index == index
	}
	return invariant
}
