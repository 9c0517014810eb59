package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestStructureOps(t *testing.T) {
	pair := opstest.Tensors{tensor.Vector[float32](1, 2)}
	runCases(t, []opCase{
		{Name: "tensor", Op: "Constant", Attrs: attrs{"value": pair[0]}, Want: pair},
		{Name: "floats", Op: "Constant", Attrs: attrs{"value_floats": []float32{1, 2}}, Want: pair},
		{Name: "integer", Op: "Constant", Attrs: attrs{"value_int": 7}, Want: opstest.Tensors{tensor.Scalar[int64](7)}},
		{Name: "bytes", Op: "Constant", Attrs: attrs{"value_string": "\xff"}, Want: opstest.Tensors{tensor.Scalar("\xff")}},
		{Name: "no value", Op: "Constant", Err: `"value" is missing`},
		{Name: "two values", Op: "Constant", Attrs: attrs{"value_int": 1, "value_float": 1.0}, Err: `"value_int" is not supported`},
		{Name: "wrong kind", Op: "Constant", Attrs: attrs{"value_int": 1.0}, Err: "wrong kind"},
		{Name: "plain", Op: "Identity", In: pair, Want: pair},
		{Name: "second output", Op: "Identity", In: pair, Want: opstest.Tensors{pair[0], pair[0]}, Err: "output 1 is not supported"},
		{Name: "future opset", Op: "Identity", Opset: 28, In: pair, Err: "opset 28"},
	})
}
