// Package onnx turns ONNX's model files into graphs.
package onnx

import (
	"errors"
	"fmt"
	"io/fs"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

// file is what all the graphs of one model share.
type file struct {
	limits    limit.Limits
	folder    fs.FS // nil when the model has none
	custom    []importer.CustomOp
	functions map[functionKey]*function
	subBytes  map[*graph.Node]*onnxpb.TensorProto // initializers that no tensor can hold as they are
	described map[*graph.Node]bool
	nodes     int // of the model, mapped so far
	waiting   int // nodes whose mapping has begun and not ended
	// unstored is the bytes of constants beyond what the files hold, and unread what is left of each external file.
	unstored int64
	unread   map[string]int64
	// refusal is a fault of the whole model, which no pruning can excuse.
	refusal error
}

func (f *file) refuse(err error) {
	if f.refusal == nil {
		f.refusal = err
	}
}

// conjure accounts for a constant's bytes that no file holds, before they are allocated.
func (f *file) conjure(bytes int64) error {
	f.unstored += bytes
	if err := importer.CheckUnstored(f.limits, f.unstored); err != nil {
		f.refuse(err)
		return f.refusal
	}
	return nil
}

// Read imports a model. Weights in external files are read from folder, which may be nil.
func Read(source importer.Source, folder fs.FS, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	def, err := parseModel(source, limits)
	if err != nil {
		return nil, err
	}
	f := &file{
		limits: limits.OrDefault(), folder: folder, custom: custom, functions: indexFunctions(def.GetFunctions()),
		subBytes: map[*graph.Node]*onnxpb.TensorProto{}, described: map[*graph.Node]bool{},
	}
	s := &scope{file: f, graph: graph.New(), opsets: opsetsOf(def.GetOpsetImport()), values: map[string]graph.Port{}}
	model, err := s.importMain(def.GetGraph())
	if f.refusal != nil {
		return nil, f.refusal
	}
	return model, err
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
	if err := proto.Unmarshal(data, &def); err != nil {
		return "", nil, fmt.Errorf("the file is truncated, damaged, or not an ONNX tensor: %w", err)
	}
	if def.GetDataType() == 0 {
		return "", nil, errors.New("the file is not an ONNX tensor: it states no element type")
	}
	t, err = (&file{limits: limits.OrDefault()}).decodeTensor(&def)
	return def.GetName(), t, err
}

func (s *scope) importMain(def *onnxpb.GraphProto) (*importer.Model, error) {
	model := &importer.Model{Graph: s.graph, Format: graph.NCHW}
	s.importInitializers(def)
	for _, input := range def.GetInput() {
		name := input.GetName()
		if _, defined := s.values[name]; defined {
			continue // old exports list their weights as inputs too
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
