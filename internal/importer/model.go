// Package importer is what the readers of both formats share: the result of reading a model, and a builder for the nodes of one op.
package importer

import "github.com/gerun/gerun/graph"

// Model is a file turned into a graph. It is never changed once made: compiling works on a clone of the graph.
type Model struct {
	Graph *graph.Graph
	// Inputs and Outputs are the tensors that the model declares, as names for Graph.Port. A GraphDef declares none.
	Inputs, Outputs []string
	// Format is the layout that a four-dimensional output is taken to have.
	Format graph.Format
}
