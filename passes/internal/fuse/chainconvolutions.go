package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// mostChainedWeights keeps a chain's filters in the cache beside its strips.
const mostChainedWeights = 64 << 10

// ChainConvolutions joins light convolutions that each feed only the next into one ConvChain. Such layers spend
// their time writing and reading the images between them, which a chain never stores whole.
func ChainConvolutions(g *graph.Graph, _ *rewrite.Env) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if n.Removed() {
			continue
		}
		if links, convs := chainFrom(n); len(links) > 1 {
			joinChain(g, links, convs)
		}
	}
	return nil
}

func chainFrom(n *graph.Node) (links []*graph.Node, convs []linear.Conv) {
	for weights := 0; len(links) < kernels.MaxChain; {
		conv, ok := n.Op.(linear.Conv)
		if !ok || len(n.Controls()) > 0 || len(n.After()) > 0 {
			break
		}
		conv, ok = conv.Chainable(n.InputDescs())
		if !ok {
			break
		}
		weights += n.In(1).Desc().Value.Len()
		if weights > mostChainedWeights {
			break
		}
		links, convs = append(links, n), append(convs, conv)

		// A layer that narrows the image is the cheapest place to store it.
		narrows := len(links) > 1 && n.Out(0).Desc().Dim(-1) < n.In(0).Desc().Dim(-1)
		if narrows || given(n, linear.ResidualInput) || !feedsOnlyAnImage(n) {
			break
		}
		n = n.Users()[0]
	}
	return links, convs
}

// feedsOnlyAnImage reports whether n's result is one node's first input, and nothing else.
func feedsOnlyAnImage(n *graph.Node) bool {
	if !usedOnce(n.Out(0)) {
		return false
	}
	user := n.Users()[0]
	return user.In(0) == n.Out(0) && user.Stream == n.Stream
}

// planesUnder recognises a large picture of few channels that is transposed from NCHW only for n.
// A chain can do that as it pads each strip, which spares writing the picture out and reading it back.
func planesUnder(n *graph.Node, conv linear.Conv) (graph.Port, bool) {
	const mostChannels, fewestPixels = 4, 128 * 128
	pixels := n.In(0)
	planes, perm, ok := transposeAt(pixels)
	if !ok || !slices.Equal(perm, permutation{0, 2, 3, 1}) || conv.Groups != 1 || conv.Depthwise {
		return pixels, false
	}
	x, move := planes.Desc(), pixels.Node
	small := x.Dim(2) >= 0 && x.Dim(3) >= 0 && x.Dim(2)*x.Dim(3) < fewestPixels
	channels := n.In(1).Desc().Dim(2)
	if small || channels < 2 || channels > mostChannels || !feedsOnlyAnImage(move) || len(move.Controls()) > 0 || len(move.After()) > 0 {
		return pixels, false
	}
	return planes, true
}

func joinChain(g *graph.Graph, links []*graph.Node, convs []linear.Conv) {
	last := links[len(links)-1]
	input := func(n *graph.Node, i int) graph.Port {
		if i < len(n.Inputs()) {
			return n.In(i)
		}
		return rewrite.Derive(g, n, "absent", graph.Const{Value: op.Absent}).Out(0)
	}
	x, planar := planesUnder(links[0], convs[0])
	inputs := []graph.Port{x, last.In(1), input(last, linear.BiasInput), input(last, linear.ResidualInput)}
	for _, n := range links[:len(links)-1] {
		inputs = append(inputs, n.In(1), input(n, linear.BiasInput))
	}
	if planar {
		links = slices.Insert(slices.Clone(links), 1, links[0].In(0).Node)
	}
	// The first link comes first among the origins, since it is the one that a wrong input fails.
	chain := g.Add(last.Name(), linear.ConvChain{Convs: convs, Planar: planar}, inputs...).From(links...)
	chain.SetDescs(last.Out(0).Desc())
	chain.Stream, chain.Format = last.Stream, last.Format
	g.Replace(last, chain)
	g.Remove(links[:len(links)-1]...)
	g.Rename(chain, last.Name())
}
