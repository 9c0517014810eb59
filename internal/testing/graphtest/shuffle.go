package graphtest

import (
	"math/rand/v2"

	"github.com/gerun/gerun/graph"
)

// Shuffled returns a copy of g whose nodes were added in a random order.
func Shuffled(g *graph.Graph, seed uint64) *graph.Graph {
	nodes, shuffled := g.Nodes(), graph.New()
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(nodes)) {
		shuffled.Add(nodes[i].Name(), nodes[i].Op).Origins = nodes[i].Origins
	}
	for _, n := range nodes {
		var inputs []graph.Port
		for _, p := range n.Inputs() {
			inputs = append(inputs, shuffled.Node(p.Node.Name()).Out(p.Index))
		}
		twin := shuffled.Node(n.Name())
		twin.SetInputs(inputs...)
		for _, source := range n.Controls() {
			twin.AddControl(shuffled.Node(source.Name()))
		}
		for _, source := range n.After() {
			twin.AddAfter(shuffled.Node(source.Name()))
		}
	}
	return shuffled
}
