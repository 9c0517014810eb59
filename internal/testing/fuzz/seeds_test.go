package fuzz

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/tensor"
)

// operand is a constant of float32 ones and twos, or of the given int64 values.
type operand struct {
	dims []int64
	ints []int64
}

func floats(dims ...int64) operand { return operand{dims: dims} }
func ints(values ...int64) operand { return operand{[]int64{int64(len(values))}, values} }
func index(value int64) operand    { return operand{nil, []int64{value}} }

func (o operand) encode() (el element, raw []byte) {
	for _, value := range o.ints {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(value))
	}
	if o.ints != nil {
		return elements[3], raw
	}
	for i := range shapeOf(o.dims).Len() {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(1+i%2)))
	}
	return elements[0], raw
}

// operandLists are tried on each op in turn, and the first that it runs on makes its seed.
var operandLists = [][]operand{
	{floats(2, 2, 2, 2), floats(2, 2, 2, 2)},
	{floats(2, 2, 2, 2)},
	{floats(2, 2), ints(1, 0)},
	{floats(2, 2, 2, 2), ints(2, 2)},
	{floats(2, 2), index(1)},
	{ints(2, 1), ints(1, 2)},
	{floats(2, 2), ints(0, 1), ints(1, 1)},
	{floats(2, 2), floats(2), floats(2)},
	{index(1), index(5), index(1)},
	{floats(2, 2), floats(2, 2)},
}

func shapeOf(dims []int64) (shape tensor.Shape) {
	for _, size := range dims {
		shape = append(shape, int(size))
	}
	return shape
}

func tfShape(dims ...int64) *tfpb.TensorShapeProto {
	shape := new(tfpb.TensorShapeProto)
	for _, size := range dims {
		shape.Dim = append(shape.Dim, &tfpb.TensorShapeProto_Dim{Size: size})
	}
	return shape
}

func onnxNode(op string, operands []operand) proto.Message {
	n := &onnxpb.NodeProto{OpType: &op, Output: []string{"y"}}
	if dot := strings.LastIndexByte(op, '.'); dot >= 0 {
		n.Domain, n.OpType = new(op[:dot]), new(op[dot+1:])
	}
	g := &onnxpb.GraphProto{Node: []*onnxpb.NodeProto{n}, Output: []*onnxpb.ValueInfoProto{{Name: new("y")}}}
	for i, o := range operands {
		name := fmt.Sprint("x", i)
		el, raw := o.encode()
		n.Input = append(n.Input, name)
		g.Initializer = append(g.Initializer, &onnxpb.TensorProto{Name: &name, DataType: &el.onnx, Dims: o.dims, RawData: raw})
	}
	return &onnxpb.ModelProto{Graph: g, OpsetImport: []*onnxpb.OperatorSetIdProto{
		{Version: new(int64(23))}, {Domain: new("ai.onnx.ml"), Version: new(int64(3))},
	}}
}

func tfNode(op string, operands []operand) proto.Message {
	n := &tfpb.NodeDef{Name: "y", Op: op}
	g := &tfpb.GraphDef{Node: []*tfpb.NodeDef{n}}
	for i, o := range operands {
		el, raw := o.encode()
		value := &tfpb.AttrValue_Tensor{Tensor: &tfpb.TensorProto{Dtype: el.tf, TensorShape: tfShape(o.dims...), TensorContent: raw}}
		n.Input = append(n.Input, fmt.Sprint("x", i))
		g.Node = append(g.Node, &tfpb.NodeDef{Name: n.Input[i], Op: "Const", Attr: map[string]*tfpb.AttrValue{"value": {Value: value}}})
	}
	return g
}

// format is what differs between the fuzzing of two kinds of model file.
type format struct {
	extension string
	ops       []string
	message   proto.Message
	oneNode   func(op string, operands []operand) proto.Message
	read      func(importer.Source, limit.Limits) (*importer.Model, error)
}

// addOps seeds a model of one node for each op that runs on one of the operandLists.
func (k format) addOps(f *testing.F) {
	for _, op := range k.ops {
		for _, operands := range operandLists {
			file := encoded(f, k.oneNode(op, operands))
			model, err := k.read(importer.FromBytes(file), limit.Limits(small))
			if err == nil {
				_, err = interp.Run(f.Context(), model.Graph, nil, "y")
			}
			if err == nil {
				f.Add(file, []byte{})
				break
			}
		}
	}
}

// addFiles seeds the models in testdata of this format, which are in text form, and those of the -seeds folder.
func (k format) addFiles(f *testing.F) {
	texts, _ := filepath.Glob("testdata/*/*" + k.extension + "txt")
	for _, name := range texts {
		f.Add(fromText(f, string(read(f, name)), k.message), []byte{})
	}
	if *moreSeeds != "" {
		files, _ := filepath.Glob(filepath.Join(*moreSeeds, "*"+k.extension))
		for _, name := range files {
			f.Add(read(f, name), []byte{})
		}
	}
}

func fromText(t testing.TB, text string, m proto.Message) []byte {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	return encoded(t, m)
}

func encoded(t testing.TB, m proto.Message) []byte {
	t.Helper()
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
