// Package guess finds the likely outputs and init nodes of a graph that declares none.
package guess

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/tensor"
)

// The name scopes under which TensorFlow builds a saver, and the backward pass.
var (
	saverScope    = regexp.MustCompile(`(^|/)save(_\d+)?/`)
	gradientScope = regexp.MustCompile(`(^|/)(gradients(_\d+)?|gradient_tape)/`)
)

// incidentalOp matches the ops whose result is a by-product: updates, and shapes that TensorFlow asked for and then dropped.
var incidentalOp = regexp.MustCompile(`^(Assign|(Sparse)?Apply|Shape$|Rank$)`)

// Outputs names the results that a GraphDef declares with Retval nodes, or else the ends of
// its forward pass: the values that nothing uses but training, saving and summaries.
func Outputs(g *graph.Graph) []string {
	var names []string
	retvals := graph.NodesOf[graph.Retval](g)
	slices.SortFunc(retvals, func(a, b *graph.Node) int { return cmp.Compare(a.Op.(graph.Retval).Index, b.Op.(graph.Retval).Index) })
	for _, n := range retvals {
		names = append(names, n.Name())
	}
	nodes, err := g.Sorted()
	if len(names) > 0 || err != nil {
		return names
	}
	aside, fed := map[*graph.Node]bool{}, map[*graph.Node]bool{}
	for _, n := range nodes {
		aside[n] = isTrainingOrSaving(n) || slices.ContainsFunc(n.Inputs(), func(p graph.Port) bool { return aside[p.Node] })
		fed[n] = graph.Is[graph.Input](n) || graph.Is[dataset.IteratorGetNext](n) ||
			slices.ContainsFunc(n.Sources(), func(source *graph.Node) bool { return fed[source] })
	}
	structure, _ := analysis.Analyze(g) // without it, fewer nodes are ruled out
	ends := slices.DeleteFunc(g.Nodes(), func(n *graph.Node) bool {
		used := slices.ContainsFunc(n.Users(), func(user *graph.Node) bool { return !aside[user] })
		return aside[n] || used || !couldBeOutput(n) || structure != nil && inControlFlow(structure, n)
	})
	if slices.ContainsFunc(ends, func(n *graph.Node) bool { return fed[n] }) {
		ends = slices.DeleteFunc(ends, func(n *graph.Node) bool { return !fed[n] })
	}
	for _, n := range ends {
		for _, p := range n.Outs() {
			names = append(names, p.String())
		}
	}
	return names
}

// isTrainingOrSaving reports whether n trains, saves, sets or reports on a model.
func isTrainingOrSaving(n *graph.Node) bool {
	if saverScope.MatchString(n.Name()) || gradientScope.MatchString(n.Name()) || strings.Contains(n.Origin().Op, "Summary") {
		return true
	}
	spec := n.Op.Spec()
	writes := spec.Effect == graph.SideEffect && spec.Handles > 0 && !graph.Is[dataset.IteratorGetNext](n)
	if spec.Outputs == 0 {
		return writes || n.NumUsers() == 0
	}
	return writes && len(n.Out(0).Users()) == 0
}

func couldBeOutput(n *graph.Node) bool {
	switch n.Op.(type) {
	case graph.Const, graph.Input, graph.Switch, variable.Resource, variable.VariableIsSet, dataset.Dataset:
		return false
	default:
		return analysis.InModel(n) && n.NumOutputs() > 0 && n.Out(0).Desc().DType != tensor.Opaque && !incidentalOp.MatchString(n.Origin().Op)
	}
}

// inControlFlow reports whether n is part of a loop or a branch. TensorFlow leaves unused nodes in both.
func inControlFlow(structure *analysis.Structure, n *graph.Node) bool {
	if structure.OutputFrame(n) != structure.Root {
		return true
	}
	if graph.Is[graph.Exit](n) {
		return siblingIsUsed(structure, n)
	}
	return graph.Is[graph.Identity](n) && len(n.Inputs()) == 1 && graph.Is[graph.Switch](n.In(0).Node)
}

// siblingIsUsed reports whether another result of an Exit's loop is used, so that this one is likely its counter.
func siblingIsUsed(structure *analysis.Structure, exit *graph.Node) bool {
	return slices.ContainsFunc(structure.Unit(exit).Frame.Units, func(u *analysis.Unit) bool {
		return u.Node != nil && graph.Is[graph.Exit](u.Node) && u.Node.NumUsers() > 0
	})
}

// Init names leaves of the graph that together give a first value to the variables, tables and iterators that the roots use.
// Those that are restored need none.
func Init(g *graph.Graph, roots []*graph.Node, restored ...string) []string {
	missing := resourcesAmong(graph.Ancestors(roots...))
	dropRestored := func() {
		for _, name := range restored {
			delete(missing, name)
		}
	}
	dropRestored()
	if len(missing) == 0 {
		return nil
	}
	type candidate struct {
		node       *graph.Node
		sets, uses map[string]bool
	}
	var candidates []candidate
	for _, n := range g.Nodes() {
		if n.NumUsers() == 0 && !saverScope.MatchString(n.Name()) && !slices.Contains(roots, n) {
			all := graph.Ancestors(n)
			candidates = append(candidates, candidate{n, initialisedAmong(all), resourcesAmong(all)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(len(b.sets), len(a.sets)) })
	var names []string
	for len(missing) > 0 {
		at := slices.IndexFunc(candidates, func(c candidate) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(c.sets)), func(name string) bool { return missing[name] })
		})
		if at < 0 {
			break
		}
		// What it reads must be set before it, so later choices go first.
		chosen := candidates[at]
		names, candidates = slices.Insert(names, 0, chosen.node.Name()), slices.Delete(candidates, at, at+1)
		maps.Copy(missing, chosen.uses)
		dropRestored()
		maps.DeleteFunc(missing, func(name string, _ bool) bool { return chosen.sets[name] })
		for i := range candidates {
			maps.DeleteFunc(candidates[i].sets, func(name string, _ bool) bool { return chosen.sets[name] })
		}
	}
	return names
}

func resourcesAmong(nodes map[*graph.Node]bool) map[string]bool {
	names := map[string]bool{}
	for n := range nodes {
		if resource, ok := n.Op.(variable.Resource); ok {
			names[resource.ResourceName()] = true
		}
	}
	return names
}

// initialisedAmong names the state that the nodes give a first value, or none if they also do anything else to state.
func initialisedAmong(nodes map[*graph.Node]bool) map[string]bool {
	names := map[string]bool{}
	for n := range nodes {
		switch n.Op.(type) {
		case variable.AssignVariable, lookup.TableImport, lookup.TableFromFile, dataset.StartIterator:
			for name := range resourcesAmong(graph.Ancestors(n.In(0).Node)) {
				names[name] = true
			}
			if graph.Is[variable.AssignVariable](n) && !isFirstValue(n) {
				return nil
			}
		case graph.Unsupported:
			return nil
		default:
			if spec := n.Op.Spec(); spec.Effect == graph.SideEffect && spec.Handles > 0 {
				return nil
			}
		}
	}
	return names
}

// isFirstValue reports whether an assignment needs neither a feed nor the variable's earlier value.
func isFirstValue(assign *graph.Node) bool {
	sources := graph.Ancestors(assign.In(1).Node)
	return !sources[assign.In(0).Node] && !slices.ContainsFunc(slices.Collect(maps.Keys(sources)), graph.Is[graph.Input])
}
