package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestElementwiseOpsInTheirOlderForms(t *testing.T) {
	type in = opstest.Tensors
	cube, pair := shaped(1, 2, 2), shaped(2)
	x, extremes := cube(-1, 2, -3, 4), pair(float32(math.Inf(-1)), float32(math.Inf(1)))
	runCases(t, []opCase{
		{Name: "at an axis", Op: "Add", Opset: 6, Attrs: attrs{"broadcast": 1, "axis": 1}, In: in{x, pair(10, 20)}, Want: in{cube(9, 12, 17, 24)}},
		{Name: "at the last axis", Op: "Add", Opset: 6, Attrs: attrs{"broadcast": 1, "axis": -1}, In: in{x, pair(10, 20)}, Want: in{cube(9, 22, 7, 24)}},
		{Name: "at the end", Op: "Add", Opset: 6, Attrs: attrs{"broadcast": 1}, In: in{x, pair(10, 20)}, Want: in{cube(9, 22, 7, 24)}},
		{Name: "axis is gone", Op: "Add", Opset: 7, Attrs: attrs{"axis": 1}, In: in{x, x}, Err: `"axis" is not supported`},
		{Name: "by channel", Op: "PRelu", Opset: 6, In: in{x, pair(2, 3)}, Want: in{cube(-2, 2, -9, 4)}},
		{Name: "by column", Op: "PRelu", In: in{x, pair(2, 3)}, Want: in{cube(-2, 2, -6, 4)}},
		{Name: "attributes", Op: "Clip", Opset: 6, Attrs: attrs{"min": 0.0, "max": 3.0}, In: in{x}, Want: in{cube(0, 2, 0, 3)}},
		{Name: "default bound", Op: "Clip", In: in{extremes, nil, shaped()(1)}, Want: in{pair(-math.MaxFloat32, 1)}},
		{Name: "by channel", Op: "ImageScaler", Opset: 7, Attrs: attrs{"scale": 2.0, "bias": []float32{10, 20}}, In: in{x}, Want: in{cube(8, 14, 14, 28)}},
		{Name: "scale and shift", Op: "Affine", Opset: 7, Attrs: attrs{"alpha": 2.0, "beta": 1.0}, In: in{x}, Want: in{cube(-1, 5, -5, 9)}},
	})
}

func TestElementwiseAttributes(t *testing.T) {
	type in = opstest.Tensors
	pair, ints := shaped(2), tensor.Vector[int32]
	x, extremes := pair(-2, 0.5), pair(float32(math.Inf(-1)), float32(math.Inf(1)))
	runCases(t, []opCase{
		{Name: "sign of the divisor", Op: "Mod", In: in{ints(-7), ints(3)}, Want: in{ints(2)}},
		{Name: "sign of the dividend", Op: "Mod", Attrs: attrs{"fmod": 1}, In: in{ints(-7), ints(3)}, Want: in{ints(-1)}},
		{Name: "right", Op: "BitShift", Attrs: attrs{"direction": "RIGHT"}, In: in{ints(12), ints(2)}, Want: in{ints(3)}},
		{Name: "no direction", Op: "BitShift", In: in{ints(12), ints(2)}, Err: `"direction" is missing`},
		{Name: "only positive", Op: "IsInf", Attrs: attrs{"detect_negative": 0}, In: in{extremes}, Want: in{tensor.Vector(false, true)}},
		{Name: "three", Op: "Mean", In: in{x, pair(2, 1), shaped()(3)}, Want: in{pair(1, 1.5)}},
		{Name: "one", Op: "Max", In: in{x}, Want: in{x}},
		{Name: "defaults", Op: "Selu", In: in{x}, Want: in{pair(-1.520167, 0.52535)}},
		{Name: "tanh", Op: "Gelu", Attrs: attrs{"approximate": "tanh"}, In: in{x}, Want: in{pair(-0.045402, 0.345714)}},
		{Name: "steeper", Op: "Swish", Attrs: attrs{"alpha": 2.0}, In: in{x}, Want: in{pair(-0.035972, 0.365529)}},
		{Name: "with a bias", Op: "com.microsoft.BiasGelu", In: in{pair(-3, 0), pair(1, 0.5)}, Want: in{pair(-0.0455, 0.345731)}},
		{Name: "to text", Op: "Cast", Attrs: attrs{"to": typeCode(tensor.String)}, In: in{x}, Want: in{tensor.Vector("-2", "0.5")}},
	})
}
