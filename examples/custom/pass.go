package main

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes"
)

// joinGates makes one gate of two in a row: the higher one does the work of both.
func joinGates(g *graph.Graph, _ *passes.Config) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if !graph.Is[noiseGate](n) || !graph.Is[noiseGate](n.In(0).Node) {
			continue
		}
		before := n.In(0).Node
		n.Op = noiseGate{Level: max(n.Op.(noiseGate).Level, before.Op.(noiseGate).Level)}
		n.SetInput(0, before.In(0))
		n.AddControl(before.Controls()...) // they keep a node in its branch or loop
		n.From(before)                     // so that a profile names both of the model's nodes
	}
	g.Prune(g.Sink())
	return nil
}
