package gerun

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
)

// Output describes a tensor that a model returns. Desc has as much of its type and shape as the model's file states.
type Output struct {
	Name string
	Desc graph.Desc
}

// Outputs returns the outputs that the model declares, in order. A GraphDef declares none: [Model.Inspect] guesses them.
func (m *Model) Outputs() []Output {
	var outputs []Output
	for _, name := range m.imported.Outputs {
		desc := m.imported.OutputDescs[name]
		desc.Shape = slices.Clone(desc.Shape)
		outputs = append(outputs, Output{name, desc})
	}
	return outputs
}

// DimensionNames returns the name of each dimension of one of an ONNX model's inputs or outputs, such as "batch", with "" for
// one that has no name. It returns nil if none has.
func (m *Model) DimensionNames(name string) []string {
	return slices.Clone(m.imported.DimensionNames[name])
}

// Metadata is what an ONNX file says about its model.
type Metadata struct {
	// Producer is the tool that wrote the file.
	Producer, ProducerVersion string
	Description               string
	Version                   int64
	// Properties are the exporter's own entries, such as a sample rate or the names of classes.
	Properties map[string]string
}

// Metadata returns what the model's file says about it. It is empty for a TensorFlow model.
func (m *Model) Metadata() Metadata {
	metadata := Metadata(m.imported.Metadata)
	metadata.Properties = maps.Clone(metadata.Properties)
	return metadata
}
