package tensorflow

import (
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

// attributesOf leaves out TensorFlow's own notes, whose names start with an underscore.
func attributesOf(def *tfpb.NodeDef) importer.Attributes {
	attributes := make(importer.Attributes, len(def.GetAttr()))
	for name, a := range def.GetAttr() {
		if !strings.HasPrefix(name, "_") && a.GetValue() != nil {
			attributes[name] = valueOf(a)
		}
	}
	return attributes
}

// valueOf gives the attribute itself if it is of a kind that no mapping reads.
func valueOf(a *tfpb.AttrValue) any {
	switch v := a.GetValue().(type) {
	case *tfpb.AttrValue_I:
		return v.I
	case *tfpb.AttrValue_F:
		return v.F
	case *tfpb.AttrValue_B:
		return v.B
	case *tfpb.AttrValue_S:
		return string(v.S)
	case *tfpb.AttrValue_Type:
		return v.Type
	case *tfpb.AttrValue_Shape:
		return v.Shape
	case *tfpb.AttrValue_Tensor:
		return v.Tensor
	case *tfpb.AttrValue_Func:
		return v.Func
	case *tfpb.AttrValue_List:
		return itemsOf(v.List)
	default:
		return a
	}
}

func itemsOf(list *tfpb.AttrValue_ListValue) any {
	switch {
	case len(list.GetI()) > 0:
		return list.GetI()
	case len(list.GetF()) > 0:
		return list.GetF()
	case len(list.GetB()) > 0:
		return list.GetB()
	case len(list.GetS()) > 0:
		return each(list.GetS(), func(s []byte) string { return string(s) })
	case len(list.GetType()) > 0:
		return list.GetType()
	case len(list.GetShape()) > 0:
		return list.GetShape()
	case len(list.GetTensor()) > 0:
		return list.GetTensor()
	case len(list.GetFunc()) > 0:
		return list.GetFunc()
	default:
		return importer.EmptyList{}
	}
}

func each[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, v := range values {
		converted = append(converted, convert(v))
	}
	return converted
}

// harmless reports whether an attribute cannot change a result: it restates the number or type of the inputs,
// or tunes TensorFlow's execution.
func harmless(name string) bool {
	switch name {
	case "T", "N", "Tidx", "Index", "Tindices", "Tparams", "Taxis", "Tshape", "Tdim", "Tperm", "Tpaddings", "Tmultiples",
		"Tlabels", "Tlen", "Tin", "SrcT", "index_type", "use_cudnn_on_gpu", "use_locking", "parallel_iterations":
		return true
	default:
		return false
	}
}

// count reads a required number of outputs.
func (n *node) count(name string) int {
	n.Require(name)
	count := n.Integer(name, 0)
	if count < 0 || count > mostOutputs {
		n.Fail("attribute %q is %d, which is not between 0 and %d", name, count, mostOutputs)
		return 0
	}
	if !n.Check(n.file.countExtra(count)) {
		return 0
	}
	return count
}

func (n *node) dtype(name string, otherwise tensor.DType) tensor.DType {
	if !n.Given(name) {
		return otherwise
	}
	return n.knownType(importer.Attribute[tfpb.DataType](n.Node, name, 0))
}

// typeCodes reads a list of types, which need not be supported.
func (n *node) typeCodes(name string) []tfpb.DataType {
	return importer.List[tfpb.DataType](n.Node, name)
}

func (n *node) dtypes(name string) []tensor.DType { return each(n.typeCodes(name), n.knownType) }

func (n *node) knownType(code tfpb.DataType) tensor.DType {
	dtype, err := code.DType()
	n.Check(err)
	return dtype
}

// desc combines an element type with a shape attribute. Without that attribute the rank is unknown.
func (n *node) desc(dtype tensor.DType, shape string) graph.Desc {
	if !n.Given(shape) {
		return graph.Desc{DType: dtype}
	}
	return descOf(dtype, importer.Attribute[*tfpb.TensorShapeProto](n.Node, shape, nil))
}

// descs combines a list of types with a list of shapes, which may be absent.
func (n *node) descs(types, shapes string) []graph.Desc {
	var descs []graph.Desc
	known := importer.List[*tfpb.TensorShapeProto](n.Node, shapes)
	for i, dtype := range n.dtypes(types) {
		d := graph.Desc{DType: dtype}
		if i < len(known) {
			d = descOf(dtype, known[i])
		}
		descs = append(descs, d)
	}
	return descs
}

func descOf(dtype tensor.DType, shape *tfpb.TensorShapeProto) graph.Desc {
	return graph.Desc{DType: dtype, Ranked: !shape.GetUnknownRank(), Shape: shape.Shape()}
}

// function reads a required function attribute. On failure it returns a function with nothing in it.
func (n *node) function(name string) *graph.Function {
	n.Require(name)
	if named := importer.Attribute[*tfpb.NameAttrList](n.Node, name, nil); n.Check(nil) {
		if function, err := n.file.function(named.GetName()); n.Check(err) {
			return function
		}
	}
	return graph.NewFunction(name, graph.New())
}

// customAttribute converts the attributes of a custom op that only this format knows.
func (n *node) customAttribute(value any) (*tensor.Tensor, error) {
	nameOf := func(code tfpb.DataType) string { return n.knownType(code).String() }
	switch v := value.(type) {
	case tfpb.DataType:
		return tensor.Scalar(nameOf(v)), nil
	case []tfpb.DataType:
		return tensor.Vector(each(v, nameOf)...), nil
	case *tfpb.TensorProto:
		return decodeTensor(v, n.file.limits)
	case *tfpb.TensorShapeProto:
		if v.GetUnknownRank() {
			return tensor.Scalar[int64](-1), nil
		}
		return tensor.Vector(importer.Convert[int64](v.Shape())...), nil
	default:
		return nil, importer.ErrNoTensorForm
	}
}
