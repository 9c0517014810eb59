package tensorflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

var errNoTensorForm = errors.New("a custom op cannot be given this kind of value")

// customMapping hands a node to the user, with all attributes but TensorFlow's own notes.
func customMapping(custom importer.CustomOp) mapping {
	return func(n *node) []graph.Port {
		values := map[string]*tensor.Tensor{}
		for _, name := range slices.Sorted(maps.Keys(n.def.GetAttr())) {
			if strings.HasPrefix(name, "_") {
				continue
			}
			n.ignore(name)
			var err error
			if values[name], err = n.attributeTensor(n.def.GetAttr()[name]); err != nil {
				n.Check(fmt.Errorf("attribute %q: %w", name, err))
			}
		}
		return n.Custom(custom, values)
	}
}

// attributeTensor gives a value in the form that op.Definition describes.
func (n *node) attributeTensor(attribute *tfpb.AttrValue) (*tensor.Tensor, error) {
	switch v := attribute.GetValue().(type) {
	case *tfpb.AttrValue_I:
		return tensor.Scalar(v.I), nil
	case *tfpb.AttrValue_F:
		return tensor.Scalar(v.F), nil
	case *tfpb.AttrValue_B:
		return tensor.Scalar(v.B), nil
	case *tfpb.AttrValue_S:
		return tensor.Scalar(string(v.S)), nil
	case *tfpb.AttrValue_Type:
		return tensor.Scalar(n.knownType(v.Type).String()), nil
	case *tfpb.AttrValue_Tensor:
		return decodeTensor(v.Tensor, n.file.limits)
	case *tfpb.AttrValue_List:
		return n.listTensor(v.List)
	case *tfpb.AttrValue_Shape:
		if d := descOf(tensor.Unknown, v.Shape); d.Ranked {
			return vectorOf(d.Shape, func(dim int) int64 { return int64(dim) }), nil
		}
		return tensor.Scalar[int64](-1), nil
	}
	return nil, errNoTensorForm
}

func (n *node) listTensor(list *tfpb.AttrValue_ListValue) (*tensor.Tensor, error) {
	switch {
	case len(list.GetShape())+len(list.GetTensor())+len(list.GetFunc()) > 0:
		return nil, errNoTensorForm
	case len(list.GetF()) > 0:
		return tensor.Vector(list.GetF()...), nil
	case len(list.GetB()) > 0:
		return tensor.Vector(list.GetB()...), nil
	case len(list.GetS()) > 0:
		return vectorOf(list.GetS(), func(s []byte) string { return string(s) }), nil
	case len(list.GetType()) > 0:
		return vectorOf(list.GetType(), func(code tfpb.DataType) string { return n.knownType(code).String() }), nil
	default:
		return tensor.Vector(list.GetI()...), nil
	}
}

func vectorOf[From any, To tensor.Element](values []From, convert func(From) To) *tensor.Tensor {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = convert(v)
	}
	return tensor.Vector(converted...)
}
