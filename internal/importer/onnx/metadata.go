package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// addMetadata gives the model what its file says for the user's sake, and that running does not depend on.
func addMetadata(model *importer.Model, def *onnxpb.ModelProto) {
	model.Metadata = importer.Metadata{
		Producer: def.GetProducerName(), ProducerVersion: def.GetProducerVersion(),
		Description: def.GetDocString(), Version: def.GetModelVersion(), Properties: map[string]string{},
	}
	for _, entry := range def.GetMetadataProps() {
		model.Metadata.Properties[entry.GetKey()] = entry.GetValue()
	}
	model.OutputDescs, model.DimensionNames = map[string]graph.Desc{}, map[string][]string{}
	for _, output := range def.GetGraph().GetOutput() {
		if desc, err := descOf(output.GetType()); err == nil {
			model.OutputDescs[output.GetName()] = desc
		}
	}
	for _, value := range slices.Concat(def.GetGraph().GetOutput(), def.GetGraph().GetInput()) {
		var names []string
		for _, dim := range value.GetType().GetTensorType().GetShape().GetDim() {
			names = append(names, dim.GetDimParam())
		}
		if slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
			model.DimensionNames[value.GetName()] = names
		}
	}
}
