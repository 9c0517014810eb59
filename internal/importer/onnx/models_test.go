package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// attrs holds attributes as int, float64, string, []int, []float32, []string, a tensor, a graph or a reference.
type attrs map[string]any

// reference names an attribute of the enclosing function.
type reference string

// nodeDef builds a node from a line such as "y, mask = Dropout(x, , training)" or "y = ai.onnx.ml.Scaler(x)".
func nodeDef(line string, attributes ...attrs) *onnxpb.NodeProto {
	outputs, call, _ := strings.Cut(line, " = ")
	opType, inputs, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
	def := &onnxpb.NodeProto{Input: splitNames(inputs), Output: splitNames(outputs), OpType: &opType}
	if dot := strings.LastIndexByte(opType, '.'); dot >= 0 {
		def.Domain, def.OpType = new(opType[:dot]), new(opType[dot+1:])
	}
	for _, set := range attributes {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			def.Attribute = append(def.Attribute, attributeDef(name, set[name]))
		}
	}
	return def
}

func splitNames(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(list, " ", ""), ",")
}

func attributeDef(name string, value any) *onnxpb.AttributeProto {
	a := &onnxpb.AttributeProto{Name: &name}
	switch v := value.(type) {
	case int:
		a.Type, a.I = new(onnxpb.AttributeProto_INT), new(int64(v))
	case float64:
		a.Type, a.F = new(onnxpb.AttributeProto_FLOAT), new(float32(v))
	case string:
		a.Type, a.S = new(onnxpb.AttributeProto_STRING), &v
	case []int:
		a.Type, a.Ints = new(onnxpb.AttributeProto_INTS), importer.Convert[int64](v)
	case []float32:
		a.Type, a.Floats = new(onnxpb.AttributeProto_FLOATS), v
	case []string:
		a.Type, a.Strings = new(onnxpb.AttributeProto_STRINGS), v
	case *tensor.Tensor:
		a.Type, a.T = new(onnxpb.AttributeProto_TENSOR), tensorDef("", v)
	case *onnxpb.GraphProto:
		a.Type, a.G = new(onnxpb.AttributeProto_GRAPH), v
	case reference:
		a.RefAttrName = new(string(v))
	default:
		panic(fmt.Sprintf("attribute %q cannot be a %T", name, value))
	}
	return a
}

// typeCode is ONNX's number for an element type.
func typeCode(dtype tensor.DType) int {
	for code, d := range dtypes {
		if d == dtype {
			return int(code)
		}
	}
	return 0
}

func tensorDef(name string, t *tensor.Tensor) *onnxpb.TensorProto {
	def := &onnxpb.TensorProto{Name: &name, DataType: new(int32(typeCode(t.DType()))), Dims: importer.Convert[int64](t.Shape()), RawData: t.Bytes()}
	if t.DType() == tensor.String {
		def.StringData = op.Values[string](t)
	}
	return def
}

// typeDef declares a tensor. A negative dimension is unknown.
func typeDef(dtype tensor.DType, shape ...int) *onnxpb.TypeProto {
	declared := &onnxpb.TypeProto_Tensor{ElemType: new(int32(typeCode(dtype))), Shape: &onnxpb.TensorShapeProto{}}
	for _, size := range shape {
		declared.Shape.Dim = append(declared.Shape.Dim, &onnxpb.TensorShapeProto_Dimension{DimValue: new(int64(size))})
	}
	return &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: declared}}
}

// graphDef builds a graph whose inputs and outputs, given as "a, b", have no declared types.
func graphDef(inputs, outputs string, nodes ...*onnxpb.NodeProto) *onnxpb.GraphProto {
	def := &onnxpb.GraphProto{Node: nodes}
	for _, name := range splitNames(inputs) {
		def.Input = append(def.Input, &onnxpb.ValueInfoProto{Name: &name})
	}
	for _, name := range splitNames(outputs) {
		def.Output = append(def.Output, &onnxpb.ValueInfoProto{Name: &name})
	}
	return def
}

// modelDef imports the newest opset of each domain, except that of the first node if opset is not zero.
func modelDef(opset int, g *onnxpb.GraphProto) *onnxpb.ModelProto {
	def := &onnxpb.ModelProto{Graph: g}
	for domain, version := range newestOpsets {
		if opset != 0 && domain == domainOf(g.GetNode()[0].GetDomain()) {
			version = opset
		}
		def.OpsetImport = append(def.OpsetImport, &onnxpb.OperatorSetIdProto{Domain: &domain, Version: new(int64(version))})
	}
	return def
}

func encoded(message proto.Message) []byte {
	data, err := proto.Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}
