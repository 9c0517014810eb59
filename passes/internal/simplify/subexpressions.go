package simplify

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// MergeCommonSubexpressions keeps one of each set of pure nodes with equal ops and the same edges.
func MergeCommonSubexpressions(g *graph.Graph, env *rewrite.Env) error {
	// Ops with the same edges nearly always differ in name; this bounds the search where they do not.
	const mostCompared = 16
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	seed := maphash.MakeSeed()
	kept, twins := map[uint64][]*graph.Node{}, map[*graph.Node]*graph.Node{}
	for _, n := range nodes {
		if err := env.Context.Err(); err != nil {
			return err
		}
		readTwins(n, twins)
		if n.Op.Spec().Effect != graph.Pure || len(n.After()) > 0 || graph.IsMerge(n) || graph.Is[graph.NextIteration](n) {
			continue
		}
		hash := hashNode(seed, n)
		if i := slices.IndexFunc(kept[hash], func(other *graph.Node) bool { return equalNodes(n, other) }); i >= 0 {
			twins[n] = kept[hash][i]
		} else if len(kept[hash]) < mostCompared {
			kept[hash] = append(kept[hash], n)
		}
	}
	for _, n := range nodes {
		if twin := twins[n]; twin != nil {
			g.Replace(n, twin)
		}
	}
	return nil
}

// readTwins moves n's edges to the nodes that are kept. Moving them source by source would take quadratic time for a node with many.
func readTwins(n *graph.Node, twins map[*graph.Node]*graph.Node) {
	for i, p := range n.Inputs() {
		if twin := twins[p.Node]; twin != nil {
			n.SetInput(i, twin.Out(p.Index))
		}
	}
	controls := n.Controls()
	n.ClearControls()
	for _, source := range controls {
		n.AddControl(cmp.Or(twins[source], source))
	}
}

func hashNode(seed maphash.Seed, n *graph.Node) uint64 {
	const hashedBytes = 256
	hash := maphash.String(seed, n.Op.Spec().Name)
	if constant, ok := n.Op.(graph.Const); ok {
		data := constant.Value.Bytes()
		hash += maphash.Bytes(seed, data[:min(len(data), hashedBytes)]) + uint64(len(data))
	}
	for _, p := range n.Inputs() {
		hash = hash*31 + maphash.Comparable(seed, p)
	}
	for _, source := range n.Controls() {
		hash += maphash.Comparable(seed, source) // a sum, since their order means nothing
	}
	return hash
}

func equalNodes(a, b *graph.Node) bool {
	if !slices.Equal(a.Inputs(), b.Inputs()) || len(a.Controls()) != len(b.Controls()) || a.Stream != b.Stream {
		return false
	}
	for _, source := range a.Controls() {
		if !slices.Contains(b.Controls(), source) {
			return false
		}
	}
	if rewrite.IsConst(a) && rewrite.IsConst(b) {
		x, y := a.Out(0).Desc().Value, b.Out(0).Desc().Value
		return x == y || x.DType().IsPlain() && x.DType() == y.DType() && x.Shape().Equal(y.Shape()) && bytes.Equal(x.Bytes(), y.Bytes())
	}
	return reflect.DeepEqual(a.Op, b.Op)
}
