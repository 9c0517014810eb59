package tensorflow

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"ParseTensor": func(n *node) []graph.Port {
			n.Require("out_type")
			return n.As(parseTensor{DType: n.dtype("out_type", tensor.Unknown)})
		},
		"SerializeTensor": func(n *node) []graph.Port {
			n.Require("T")
			return n.As(serializeTensor{Type: importer.Attribute[tfpb.DataType](n.Node, "T", 0)})
		},
	})
}

// These two ops are here, and not with the others, because they read and write this format's TensorProto.

type parseTensor struct{ DType tensor.DType }

func (parseTensor) Spec() graph.Spec { return graph.Spec{Name: "ParseTensor", Inputs: 1, Outputs: 1} }

func (o parseTensor) Infer([]graph.Desc) []graph.Desc { return kit.OnlyType(o.DType) }

func (o parseTensor) Run(c *op.Call) error {
	var def tfpb.TensorProto
	if err := proto.Unmarshal([]byte(op.Value[string](c.In(0))), &def); err != nil {
		return errors.New("the data is not a serialised tensor")
	}
	t, err := decodeTensor(&def, kit.EnvOf(c).Limits)
	if err != nil {
		return err
	}
	if t.DType() != o.DType {
		return fmt.Errorf("the data holds %s, not %s", t, o.DType)
	}
	c.Set(0, t)
	return nil
}

type serializeTensor struct{ Type tfpb.DataType }

func (serializeTensor) Spec() graph.Spec {
	return graph.Spec{Name: "SerializeTensor", Inputs: 1, Outputs: 1}
}

func (serializeTensor) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.String))
}

func (o serializeTensor) Run(c *op.Call) error {
	x := c.In(0)
	def := &tfpb.TensorProto{Dtype: o.Type, TensorShape: &tfpb.TensorShapeProto{}, TensorContent: x.Bytes()}
	for _, dim := range x.Shape() {
		def.TensorShape.Dim = append(def.TensorShape.Dim, &tfpb.TensorShapeProto_Dim{Size: int64(dim)})
	}
	if !x.DType().IsPlain() {
		budget := kit.NewBudget(c)
		for _, s := range op.Values[string](x) {
			budget.Spend(1, len(s))
			def.StringVal = append(def.StringVal, []byte(s))
		}
	}
	op.Values[string](c.Output(0, tensor.String))[0] = string(op.Must(proto.Marshal(def)))
	return nil
}
