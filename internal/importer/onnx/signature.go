package onnx

import (
	"fmt"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// Signature lists, in order, the inputs that a model must be fed and its outputs. All must be plain tensors.
func Signature(data []byte, limits limit.Limits) (inputs, outputs []string, err error) {
	def, err := parseModel(importer.FromBytes(data), limits)
	if err != nil {
		return nil, nil, err
	}
	weights := map[string]bool{}
	for _, initializer := range def.GetGraph().GetInitializer() {
		weights[initializer.GetName()] = true
	}
	for _, initializer := range def.GetGraph().GetSparseInitializer() {
		weights[initializer.GetValues().GetName()] = true
	}
	inputs, err = tensorNames(def.GetGraph().GetInput(), weights)
	if err != nil {
		return nil, nil, fmt.Errorf("input %w", err)
	}
	outputs, err = tensorNames(def.GetGraph().GetOutput(), nil)
	if err != nil {
		return nil, nil, fmt.Errorf("output %w", err)
	}
	return inputs, outputs, nil
}

func tensorNames(values []*onnxpb.ValueInfoProto, leftOut map[string]bool) ([]string, error) {
	var names []string
	for _, v := range values {
		if v.GetType().GetValue() != nil && v.GetType().GetTensorType() == nil {
			return nil, fmt.Errorf("%q is a sequence, an optional or a map, and files of those are not supported", v.GetName())
		}
		if !leftOut[v.GetName()] {
			names = append(names, v.GetName())
		}
	}
	return names, nil
}
