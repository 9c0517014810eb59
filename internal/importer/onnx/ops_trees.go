package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/ops/classic"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	registerIn(domainML, table{
		"TreeEnsemble":           treeEnsemble,
		"TreeEnsembleClassifier": treeClassifier,
		"TreeEnsembleRegressor":  treeRegressor,
	})
}

// treeModes and treeTests are in the order of the modes' numbers.
var (
	treeModes = []string{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"}
	treeTests = []classic.TreeTest{
		classic.TreeLess | classic.TreeEqual, classic.TreeLess, classic.TreeGreater | classic.TreeEqual, classic.TreeGreater, classic.TreeEqual,
		classic.TreeLess | classic.TreeGreater | classic.TreeMissing, classic.TreeInSet | classic.TreeEqual,
	}
)

// treeAggregates and treeReductions are in the order of the functions' numbers.
var (
	treeAggregates = []string{"AVERAGE", "SUM", "MIN", "MAX"}
	treeReductions = []reduce.ReduceKind{reduce.ReduceMean, reduce.ReduceSum, reduce.ReduceMin, reduce.ReduceMax}
)

// numbered returns the choice that an attribute's number stands for.
func numbered[T any](n *node, name string, number int, choices []T) T {
	if number < 0 || number >= len(choices) {
		n.Fail("attribute %q has a value that is not supported", name)
		return choices[0]
	}
	return choices[number]
}

// doubles reads numbers that may be a list of floats or a tensor, under that name or with _as_tensor after it.
func (n *node) doubles(name string) []float64 {
	t := n.tensor(name + "_as_tensor")
	if _, isTensor := n.Attributes()[name].(*onnxpb.TensorProto); isTensor {
		t = n.tensor(name)
	} else if floats := n.Floats(name); t == nil {
		t = tensor.Vector(floats...)
	}
	if t == nil {
		return nil
	}
	wide, err := t.Convert(tensor.Float64)
	if !n.Check(err) {
		return nil
	}
	return op.Values[float64](wide)
}

// sameLengths fails the node unless lists that describe the same things are equally long.
func (n *node) sameLengths(prefix string, lengths ...int) bool {
	if slices.Min(lengths) != slices.Max(lengths) {
		n.Fail("the %s_ attributes differ in length", prefix)
	}
	return n.Check(nil)
}

// treeBranches reads what all three ops say alike of each node.
func treeBranches(n *node, values []float64) []classic.TreeNode {
	n.Ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
	features, missing := n.Integers("nodes_featureids"), n.Integers("nodes_missing_value_tracks_true")
	if !n.sameLengths("nodes", len(values), len(features), cmp.Or(len(missing), len(values))) {
		return nil
	}
	nodes := make([]classic.TreeNode, len(values))
	for i, value := range values {
		nodes[i] = classic.TreeNode{Value: value, Feature: int32(min(max(features[i], -1), math.MaxInt32-1))}
		if len(missing) > 0 && missing[i] != 0 {
			nodes[i].Test = classic.TreeMissing
		}
	}
	return nodes
}

func treeEnsemble(n *node) []graph.Port {
	f := classic.Forest{
		Nodes: treeBranches(n, n.doubles("nodes_splits")), Targets: n.Integer("n_targets", 1),
		Combine: numbered(n, "aggregate_function", n.Integer("aggregate_function", 1), treeReductions),
	}
	modes, targets, weights := n.doubles("nodes_modes"), n.Integers("leaf_targetids"), n.doubles("leaf_weights")
	next := [2][]int{n.Integers("nodes_falsenodeids"), n.Integers("nodes_truenodeids")}
	isLeaf := [2][]int{n.Integers("nodes_falseleafs"), n.Integers("nodes_trueleafs")}
	if !n.sameLengths("nodes", len(f.Nodes), len(modes), len(next[0]), len(next[1]), len(isLeaf[0]), len(isLeaf[1])) ||
		!n.sameLengths("leaf", len(targets), len(weights)) {
		return nil
	}
	members := n.doubles("membership_values") // each set ends with NaN
	for i := range f.Nodes {
		branch := &f.Nodes[i]
		for side := range branch.Next {
			branch.Next[side] = treeLink(next[side][i])
			if isLeaf[side][i] != 0 {
				branch.Next[side] = ^branch.Next[side]
			}
		}
		branch.Test |= numbered(n, "nodes_modes", int(modes[i]), treeTests)
		if branch.Test&classic.TreeInSet != 0 {
			end := slices.IndexFunc(members, math.IsNaN)
			if end < 1 {
				return n.Fail("membership_values has no set for node %d", i)
			}
			branch.Value, f.Sets, members = float64(len(f.Sets)), append(f.Sets, slices.Sorted(slices.Values(members[:end]))), members[end+1:]
		}
	}
	for _, root := range n.Integers("tree_roots") {
		f.Roots = append(f.Roots, treeLink(root))
	}
	for i, target := range targets {
		f.Leaves = append(f.Leaves, []classic.TreeVote{{Target: target, Weight: weights[i]}})
	}
	n.Check(f.Validate())
	transform := numbered(n, "post_transform", n.Integer("post_transform", 0), scoreTransforms)
	return n.Emit(elementwise.CastLike{}, transformScoresBy(n, transform, n.Add(f, n.asRows(n.In(0)))), n.In(0))
}

// treeLink keeps an index that is out of range so.
func treeLink(index int) classic.TreeLink {
	if index < 0 || index > math.MaxInt32 {
		return math.MaxInt32
	}
	return classic.TreeLink(index)
}

// listedForest reads the two older ops, which list leaves among the nodes, and refer to each by its tree and id.
func listedForest(n *node, votes string) (f classic.Forest) {
	listed, modes := treeBranches(n, n.doubles("nodes_values")), n.Texts("nodes_modes")
	trees, ids := n.Integers("nodes_treeids"), n.Integers("nodes_nodeids")
	next := [2][]int{n.Integers("nodes_falsenodeids"), n.Integers("nodes_truenodeids")}
	voteTrees, voteIDs := n.Integers(votes+"_treeids"), n.Integers(votes+"_nodeids")
	targets, weights := n.Integers(votes+"_ids"), n.doubles(votes+"_weights")
	if !n.sameLengths("nodes", len(listed), len(modes), len(trees), len(ids), len(next[0]), len(next[1])) ||
		!n.sameLengths(votes, len(voteTrees), len(voteIDs), len(targets), len(weights)) {
		return f
	}
	links, rooted := make(map[[2]int]classic.TreeLink, len(listed)), map[int]bool{}
	for i, branch := range listed {
		link := treeLink(len(f.Nodes))
		if modes[i] == "LEAF" {
			link, f.Leaves = ^treeLink(len(f.Leaves)), append(f.Leaves, nil)
		} else {
			branch.Test |= numbered(n, "nodes_modes", slices.Index(treeModes, modes[i]), treeTests)
			f.Nodes = append(f.Nodes, branch)
		}
		links[[2]int{trees[i], ids[i]}] = link
		if !rooted[trees[i]] {
			rooted[trees[i]], f.Roots = true, append(f.Roots, link)
		}
	}
	find := func(tree, id int) classic.TreeLink {
		link, found := links[[2]int{tree, id}]
		if !found {
			n.Fail("tree %d has no node %d", tree, id)
		}
		return link
	}
	for i, tree := range trees {
		if link := find(tree, ids[i]); link >= 0 {
			f.Nodes[link].Next = [2]classic.TreeLink{find(tree, next[0][i]), find(tree, next[1][i])}
		}
	}
	for i, tree := range voteTrees {
		if link := find(tree, voteIDs[i]); link < 0 {
			f.Leaves[^link] = append(f.Leaves[^link], classic.TreeVote{Target: targets[i], Weight: weights[i]})
		}
	}
	if len(links) != len(listed) {
		n.Fail("two nodes of one tree have the same id")
	}
	return f
}

func forestScores(n *node, f classic.Forest, base []float64) graph.Port {
	n.Check(f.Validate())
	scores := n.Add(f, n.asRows(n.In(0)))
	if len(base) == 0 {
		return scores
	}
	if len(base) != f.Targets {
		n.Fail("there are %d base values for %d scores", len(base), f.Targets)
	}
	return n.Binary(elementwise.Add, scores, n.Add(elementwise.CastLike{}, n.Const(tensor.Vector(base...)), scores))
}

func treeRegressor(n *node) []graph.Port {
	f := listedForest(n, "target")
	f.Targets = n.Integer("n_targets", 1)
	f.Combine = numbered(n, "aggregate_function", slices.Index(treeAggregates, n.Text("aggregate_function", "SUM")), treeReductions)
	return []graph.Port{n.asFloat32(n.transformScores(forestScores(n, f, n.doubles("base_values"))))}
}

func treeClassifier(n *node) []graph.Port {
	f, labels, base := listedForest(n, "class"), n.textsOrIntegers("classlabels_strings", "classlabels_int64s"), n.doubles("base_values")
	targets := n.Integers("class_ids")
	if labels.Len() != 2 || len(targets) == 0 || slices.Max(targets) > 0 {
		f.Targets = labels.Len()
		scores := forestScores(n, f, base)
		return []graph.Port{n.bestLabels(labels, scores), n.asFloat32(n.transformScores(scores))}
	}
	// Exporters give two classes one score, which is the second's although its votes name the first.
	f.Targets = 1
	score, total := forestScores(n, f, base[max(len(base)-1, 0):]), 0.0
	if n.scoreTransform() == "NONE" && !slices.ContainsFunc(n.doubles("class_weights"), func(weight float64) bool { return weight < 0 }) {
		total = 1 // they are probabilities
	}
	scores := n.bothClasses(score, total)
	return []graph.Port{n.bestLabels(labels, scores), n.asFloat32(n.transformScores(scores))}
}
