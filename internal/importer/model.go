// Package importer is what the readers of both formats share: parsing a file within the limits, reading a node's
// attributes, building the nodes of one op, the ops and formulas that both have, and the model that results.
package importer

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// Model is a file turned into a graph. It is never changed once made: compiling works on a clone of the graph.
type Model struct {
	Graph *graph.Graph
	// Inputs and Outputs are the tensors that the model declares, as names for Graph.Port. A GraphDef declares none.
	Inputs, Outputs []string
	// OutputDescs and DimensionNames have what the file states of those tensors.
	OutputDescs    map[string]graph.Desc
	DimensionNames map[string][]string
	Metadata       Metadata
	// Format is the layout that a four-dimensional output is taken to have.
	Format graph.Format
	// Classes gives the label of each score, for the tensors that hold a classifier's.
	Classes map[string][]string

	// The rest is for SavedModels.

	// Tags name each graph of the file, joined by commas.
	Tags []string
	// Signatures are the ways to call the model, and Signature the one that Inputs and Outputs come from.
	Signatures []string
	Signature  string
	// NoOutputs says why no signature was chosen. It is the error for a user who names no outputs either.
	NoOutputs error
	// Checkpoint is the prefix, in the model's folder, of the files that Restores read. A .meta file may have these two as well.
	Checkpoint string
	// Restores gives variables and tables their saved contents, by their names.
	Restores map[string]Restore
	// Init names the node that completes the state once it is restored, if there is one.
	Init string
}

// Restore reads one variable or table from the model's files into env's store.
type Restore func(env *runenv.Env) error

// Metadata converts to a gerun.Metadata.
type Metadata struct {
	Producer, ProducerVersion string
	Description               string
	Version                   int64
	Properties                map[string]string
}

// SavedKey is where a checkpoint keeps a variable: a tensor, and for a partitioned variable its part of that.
type SavedKey struct{ Key, Part string }
