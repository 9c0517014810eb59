// Package onnx turns ONNX's model files into graphs.
package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

// Read imports a model. Weights in external files are read from folder, which may be nil.
func Read(source importer.Source, folder fs.FS, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	def, err := parseModel(source, limits)
	if err != nil {
		return nil, err
	}
	f := newFile(folder, limits)
	f.custom, f.functions = custom, indexFunctions(def.GetFunctions())
	if err := f.checkSize(def.GetGraph()); err != nil {
		return nil, err
	}
	s := &scope{file: f, graph: graph.New(), opsets: opsetsOf(def.GetOpsetImport()), values: map[string]graph.Port{}}
	model, err := s.importMain(def.GetGraph())
	if err := cmp.Or(f.refusal, err); err != nil {
		return nil, err
	}
	addMetadata(model, def)
	return model, nil
}

func parseModel(source importer.Source, limits limit.Limits) (*onnxpb.ModelProto, error) {
	var def onnxpb.ModelProto
	if err := source.Unmarshal(&def, "an ONNX model", limits); err != nil {
		return nil, fmt.Errorf("the file is %w", err)
	}
	if len(def.GetGraph().GetOutput()) == 0 {
		return nil, errors.New("the graph has no outputs, or the file is not an ONNX model")
	}
	if len(def.GetOpsetImport()) == 0 {
		return nil, errors.New("the model imports no opset: the file may be truncated")
	}
	return &def, nil
}

// ReadTensor decodes a file that holds one TensorProto.
func ReadTensor(data []byte, limits limit.Limits) (name string, t *tensor.Tensor, err error) {
	var def onnxpb.TensorProto
	if err := importer.FromBytes(data).Unmarshal(&def, "an ONNX tensor", limits); err != nil {
		return "", nil, fmt.Errorf("the file is %w", err)
	}
	if def.GetDataType() == 0 {
		return "", nil, errors.New("the file is not an ONNX tensor: it states no element type")
	}
	t, err = newFile(nil, limits).decodeTensor(&def)
	return def.GetName(), t, err
}

func (s *scope) importMain(def *onnxpb.GraphProto) (*importer.Model, error) {
	model := &importer.Model{Graph: s.graph, Format: graph.NCHW}
	model.Classes = classesOf(def)
	s.importInitializers(def)
	for _, input := range def.GetInput() {
		name := input.GetName()
		if _, defined := s.values[name]; defined {
			continue // old exports list their weights as inputs too
		}
		if declared := input.GetType().GetMapType(); declared != nil {
			model.Inputs = append(model.Inputs, s.defineMap(name, declared)...)
			continue
		}
		d, err := descOf(input.GetType())
		s.define(name, "Input", graph.Input{Name: name, Desc: d}, err).SetDescs(d)
		model.Inputs = append(model.Inputs, name)
	}
	if err := s.importNodes(def.GetNode()); err != nil {
		return nil, err
	}
	for _, output := range def.GetOutput() {
		if _, err := s.lookup(output.GetName()); err != nil {
			return nil, fmt.Errorf("an output of the graph: %w", err)
		}
		model.Outputs = append(model.Outputs, output.GetName())
	}
	for name, p := range s.values {
		s.graph.Alias(name, p)
	}
	return model, nil
}
