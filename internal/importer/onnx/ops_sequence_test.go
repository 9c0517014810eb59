package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestSequenceOps(t *testing.T) {
	x, minusOne := opstest.T[float32]([]int{2, 2}, 1, 2, 3, 4), tensor.Scalar[int64](-1)
	g := graphDef("x, i", "joined, last, length",
		nodeDef("columns = SplitToSequence(x)", attrs{"axis": 1, "keepdims": 0}),
		nodeDef("last = SequenceAt(columns, i)", nil),
		nodeDef("first = SequenceErase(columns)", nil),
		nodeDef("swapped = SequenceInsert(first, last, i)", nil),
		nodeDef("joined = ConcatFromSequence(swapped)", attrs{"axis": 1, "new_axis": 1}),
		nodeDef("three = SequenceConstruct(x, x, x)", nil),
		nodeDef("length = SequenceLength(three)", nil),
	)
	want := opstest.Tensors{opstest.T[float32]([]int{2, 2}, 2, 1, 4, 3), tensor.Vector[float32](2, 4), tensor.Scalar[int64](3)}
	checkModel(t, modelDef(0, g), opstest.Tensors{x, minusOne}, want, "")
}

func TestOptionalOps(t *testing.T) {
	x := opstest.Tensors{tensor.Vector[float32](1, 2)}
	runCases(t, []opCase{
		{Name: "tensor", Op: "OptionalHasElement", In: x, Want: opstest.Tensors{tensor.Scalar(true)}},
		{Name: "left out", Op: "OptionalHasElement", Want: opstest.Tensors{tensor.Scalar(false)}},
		{Name: "tensor", Op: "OptionalGetElement", In: x, Want: x},
	})
}
