package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestArrayOpsOfOlderOpsets(t *testing.T) {
	type in = opstest.Tensors
	row, square := shaped(1, 3)(1, 2, 3), shaped(2, 2)(1, 2, 3, 4)
	runCases(t, []opCase{
		{Op: "Squeeze", Opset: 11, Attrs: attrs{"axes": []int{-2}}, In: in{row}, Want: in{shaped(3)(1, 2, 3)}},
		{Op: "Unsqueeze", Opset: 11, Attrs: attrs{"axes": []int{2}}, In: in{row}, Want: in{shaped(1, 3, 1)(1, 2, 3)}},
		{Name: "no axes", Op: "Unsqueeze", Opset: 11, In: in{row}, Err: "axes is missing"},
		{Op: "Slice", Opset: 9, Attrs: attrs{"starts": []int{1}, "ends": []int{99}}, In: in{square}, Want: in{shaped(1, 2)(3, 4)}},
		{Op: "Pad", Opset: 10, Attrs: attrs{"pads": []int{0, 1, 0, -1}, "value": 9.0}, In: in{row}, Want: in{shaped(1, 3)(9, 1, 2)}},
		{Op: "Split", Opset: 11, Attrs: attrs{"axis": 1, "split": []int{1, 2}}, In: in{row}, Want: in{shaped(1, 1)(1), shaped(1, 2)(2, 3)}},
		{Name: "uneven", Op: "Split", Opset: 13, Attrs: attrs{"axis": 1}, In: in{row}, Want: in{row, row}, Err: "equal parts"},
		{Op: "TopK", Opset: 9, Attrs: attrs{"k": 1}, In: in{row}, Want: in{shaped(1, 1)(3), opstest.T[int64]([]int{1, 1}, 2)}},
		{Op: "Scatter", Opset: 9, In: in{square, opstest.T[int64]([]int{1, 1}, 1), shaped(1, 1)(9)}, Want: in{shaped(2, 2)(1, 2, 9, 4)}},
	})
}

func TestArrayOpsMadeOfOthers(t *testing.T) {
	type in = opstest.Tensors
	x := shaped(2, 3)(1, 2, 3, 4, 5, 3)
	runCases(t, []opCase{
		{Op: "Shape", Attrs: attrs{"start": -1}, In: in{x}, Want: in{tensor.Vector[int64](3)}},
		{Op: "ConstantOfShape", In: in{tensor.Vector[int64](2)}, Want: in{shaped(2)(0, 0)}},
		{Op: "EyeLike", Attrs: attrs{"k": 1}, In: in{x}, Want: in{shaped(2, 3)(0, 1, 0, 0, 0, 1)}},
		{Op: "Compress", In: in{x, tensor.Vector(false, true, false, true)}, Want: in{shaped(2)(2, 4)}},
		{Name: "long condition", Op: "Compress", Attrs: attrs{"axis": -2}, In: in{x, tensor.Vector(false, true, true)}, Want: in{shaped(1, 3)(4, 5, 3)}},
		{Op: "OneHot", In: in{shaped(1)(-1), shaped(1)(2), shaped(2)(5, 7)}, Want: in{shaped(1, 2)(5, 7)}},
		{Op: "SpaceToDepth", Attrs: attrs{"blocksize": 2}, In: in{shaped(1, 2, 2, 2)(1, 2, 3, 4, 5, 6, 7, 8)}, Want: in{shaped(1, 8, 1, 1)(1, 5, 2, 6, 3, 7, 4, 8)}},
		{Op: "Unique", In: in{shaped(3)(5, 2, 5)},
			Want: in{shaped(2)(2, 5), tensor.Vector[int64](1, 0), tensor.Vector[int64](1, 0, 1), tensor.Vector[int64](1, 2)}},
	})
}
