package tensorflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

// Files often leave out attributes that have their default value, so each getter takes the default.
// An attribute of the wrong kind fails the node.

// harmless reports whether an attribute cannot change a result: it is a note of TensorFlow's own, restates
// the number or type of the inputs, or tunes TensorFlow's execution.
func harmless(name string) bool {
	switch name {
	case "T", "N", "Tidx", "Index", "Tindices", "Tparams", "Taxis", "Tshape", "Tdim", "Tperm", "Tpaddings", "Tmultiples",
		"Tlabels", "Tlen", "Tin", "SrcT", "index_type", "use_cudnn_on_gpu", "use_locking", "parallel_iterations":
		return true
	default:
		return strings.HasPrefix(name, "_")
	}
}

func (n *node) checkAllRead() {
	for _, name := range slices.Sorted(maps.Keys(n.def.GetAttr())) {
		if !harmless(name) && !slices.Contains(n.read, name) {
			n.Fail("attribute %q is not supported", name)
		}
	}
}

// ignore accepts attributes that cannot change this op's result.
func (n *node) ignore(names ...string) { n.read = append(n.read, names...) }

// require fails the node unless it has the attributes.
func (n *node) require(names ...string) {
	for _, name := range names {
		if !n.has(name) {
			n.Fail("attribute %q is missing", name)
		}
	}
}

func (n *node) has(name string) bool { return n.def.GetAttr()[name].GetValue() != nil }

// attribute returns the attribute if it is there, checking that it is of kind K.
func attribute[K any](n *node, name string) (value *K, ok bool) {
	n.ignore(name)
	if value, ok = any(n.def.GetAttr()[name].GetValue()).(*K); !ok && n.has(name) {
		n.Fail("attribute %q has the wrong kind of value", name)
	}
	return value, ok
}

func (n *node) integer(name string, otherwise int) int {
	if v, ok := attribute[tfpb.AttrValue_I](n, name); ok {
		return int(v.I)
	}
	return otherwise
}

// count reads a required number of outputs.
func (n *node) count(name string) int {
	n.require(name)
	count := n.integer(name, 0)
	if count < 0 || count > mostOutputs {
		n.Fail("attribute %q is %d, which is not between 0 and %d", name, count, mostOutputs)
		return 0
	}
	return count
}

func (n *node) float(name string, otherwise float32) float32 {
	if v, ok := attribute[tfpb.AttrValue_F](n, name); ok {
		return v.F
	}
	return otherwise
}

func (n *node) flag(name string, otherwise bool) bool {
	if v, ok := attribute[tfpb.AttrValue_B](n, name); ok {
		return v.B
	}
	return otherwise
}

func (n *node) text(name, otherwise string) string {
	if v, ok := attribute[tfpb.AttrValue_S](n, name); ok {
		return string(v.S)
	}
	return otherwise
}

// choice reads a text attribute that must be one of the choices, of which the first is the default.
func (n *node) choice(name string, choices ...string) string {
	value := n.text(name, choices[0])
	if !slices.Contains(choices, value) {
		n.Fail("%s %q is not supported", name, value)
		return choices[0]
	}
	return value
}

func (n *node) dtype(name string, otherwise tensor.DType) tensor.DType {
	if v, ok := attribute[tfpb.AttrValue_Type](n, name); ok {
		return n.knownType(v.Type)
	}
	return otherwise
}

func (n *node) knownType(code tfpb.DataType) tensor.DType {
	dtype, err := dtypeOf(code)
	n.Check(err)
	return dtype
}

// desc combines an element type with a shape attribute. Without that attribute the rank is unknown.
func (n *node) desc(dtype tensor.DType, shape string) graph.Desc {
	if v, ok := attribute[tfpb.AttrValue_Shape](n, shape); ok {
		return descOf(dtype, v.Shape)
	}
	return graph.Desc{DType: dtype}
}

// list returns a list attribute, or nil, whose getters all work.
func (n *node) list(name string) *tfpb.AttrValue_ListValue {
	if v, ok := attribute[tfpb.AttrValue_List](n, name); ok {
		return v.List
	}
	return nil
}

func (n *node) integers(name string) []int {
	var values []int
	for _, v := range n.list(name).GetI() {
		values = append(values, int(v))
	}
	return values
}

// descs combines a list of types with a list of shapes, which may be absent.
func (n *node) descs(types, shapes string) []graph.Desc {
	var descs []graph.Desc
	known := n.list(shapes).GetShape()
	for i, code := range n.list(types).GetType() {
		d := graph.Desc{DType: n.knownType(code)}
		if i < len(known) {
			d = descOf(d.DType, known[i])
		}
		descs = append(descs, d)
	}
	return descs
}

// function reads a required function attribute. On failure it returns a function with nothing in it.
func (n *node) function(name string) *graph.Function {
	n.require(name)
	if v, ok := attribute[tfpb.AttrValue_Func](n, name); ok {
		if function, err := n.file.function(v.Func.GetName()); n.Check(err) {
			return function
		}
	}
	return graph.NewFunction(name, graph.New())
}
