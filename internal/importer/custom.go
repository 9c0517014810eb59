package importer

import (
	"errors"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// CustomOp is a user's mapping for the nodes of one op name.
type CustomOp struct {
	Name   string
	Define func(op.Definition) (op.Op, error)
}

// FindCustom returns the last mapping for the op name.
func FindCustom(custom []CustomOp, name string) (CustomOp, bool) {
	for _, c := range slices.Backward(custom) {
		if c.Name == name {
			return c, true
		}
	}
	return CustomOp{}, false
}

// ErrNoTensorForm is the error for an attribute that op.Definition has no form for.
var ErrNoTensorForm = errors.New("a custom op cannot be given this kind of value")

// Custom maps the node onto the op that the user defines for it. Decode converts the attributes that only the format knows.
func (n *Node) Custom(c CustomOp, decode func(value any) (*tensor.Tensor, error)) []graph.Port {
	values := map[string]*tensor.Tensor{}
	for _, name := range slices.Sorted(maps.Keys(n.attributes)) {
		n.Ignore(name)
		values[name] = plainTensor(n.attributes[name])
		if values[name] == nil {
			var err error
			values[name], err = decode(n.attributes[name])
			if err != nil {
				n.Fail("attribute %q: %w", name, err)
			}
		}
	}
	if !n.Check(nil) {
		return nil
	}
	o, err := c.Define(op.Definition{Name: n.Name(), Inputs: n.stub.InputDescs(), Attributes: values})
	switch {
	case !n.Check(err):
		return nil
	case o == nil:
		return n.Fail("the function given for %s returned no op", c.Name)
	}
	return n.As(o)
}

// plainTensor gives an attribute in the form that op.Definition describes, or nil if only its format knows it.
func plainTensor(value any) *tensor.Tensor {
	switch v := value.(type) {
	case int64:
		return tensor.Scalar(v)
	case float32:
		return tensor.Scalar(v)
	case bool:
		return tensor.Scalar(v)
	case string:
		return tensor.Scalar(v)
	case []int64:
		return tensor.Vector(v...).Clone()
	case []float32:
		return tensor.Vector(v...).Clone()
	case []bool:
		return tensor.Vector(v...).Clone()
	case []string:
		return tensor.Vector(v...).Clone()
	case EmptyList:
		return tensor.Vector[int64]()
	default:
		return nil
	}
}
