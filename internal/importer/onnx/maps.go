package onnx

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/tensor"
)

// A map is no tensor. An input NAME that is one becomes two vectors, NAME/keys and NAME/values.

func init() { registerIn(domainML, table{"DictVectorizer": dictVectorizer, "CastMap": castMap}) }

// defineMap adds the two inputs of a map, and returns their names.
func (s *scope) defineMap(name string, declared *onnxpb.TypeProto_Map) []string {
	names := []string{name + "/keys", name + "/values"}
	var parts []graph.Port
	for i, code := range []int32{declared.GetKeyType(), declared.GetValueType().GetTensorType().GetElemType()} {
		dtype, err := dtypeOf(int64(code))
		d := graph.Describe(dtype, -1)
		input := s.define(names[i], "Input", graph.Input{Name: names[i], Desc: d}, err)
		input.SetDescs(d)
		parts = append(parts, input.Out(0))
	}
	whole := s.define(name, "Input", nil, errors.New("a map can be read only by DictVectorizer and CastMap"))
	s.maps[whole] = parts
	return names
}

// entries returns the keys and the values of input 0.
func (n *node) entries() (keys, values graph.Port) {
	parts := n.scope.maps[n.In(0).Node]
	if parts == nil {
		n.Fail("input 0 must be a map that is an input of the model")
		return n.In(0), n.In(0)
	}
	return parts[0], parts[1]
}

// valuesAt gives a row with the value under each wanted key, or else the padding.
func (n *node) valuesAt(wanted, keys, values, padding graph.Port) []graph.Port {
	// Stacking fails unless there are as many values as keys.
	length := n.Add(array.Shape{}, n.Add(array.Pack{}, n.Binary(elementwise.Equal, keys, keys), n.Binary(elementwise.Equal, values, values)))
	choices := n.Add(array.Concat{}, n.Add(array.Reshape{}, values, n.Add(indexing.Gather{}, length, n.Ints(1))), n.unsqueezed(padding, 0), n.Int(0))
	return n.Emit(indexing.Gather{}, choices, n.unsqueezed(n.Add(lookup.FindKeys{}, wanted, keys), 0))
}

func dictVectorizer(n *node) []graph.Port {
	keys, values := n.entries()
	padding := n.Like(0, values)
	if values.Desc().DType == tensor.String {
		padding = n.Const(tensor.Scalar(""))
	}
	return n.valuesAt(n.Const(n.textsOrIntegers("string_vocabulary", "int64_vocabulary")), keys, values, padding)
}

func castMap(n *node) []graph.Port {
	keys, values := n.entries()
	to := importer.Named(n.Node, "cast_to", "TO_FLOAT", map[string]tensor.DType{"TO_FLOAT": tensor.Float32, "TO_INT64": tensor.Int64, "TO_STRING": tensor.String})
	wanted := n.upTo(n.Int(n.Integer("max_map", 1)))
	if n.Choice("map_form", "DENSE", "SPARSE") == "DENSE" {
		wanted = n.Add(indexing.Unique{Sorted: true}, keys)
	}
	values = n.Add(elementwise.Cast{To: to}, values)
	return n.valuesAt(wanted, keys, values, n.Like(0, values))
}
