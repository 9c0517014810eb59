package array_test

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestShapeOps(t *testing.T) {
	x := Offsets(2, 1, 3)
	RunAndSpoil(t,
		Gives("shape", array.Shape{}, Tensors{x}, Int64s(2, 1, 3)),
		Gives("size", array.Size{Type: tensor.Int32}, Tensors{x}, Scalar[int32](6)),
		Gives("rank", array.Rank{}, Tensors{x}, Scalar[int32](3)),
		Gives("ensure", array.EnsureShape{Want: graph.Describe(tensor.Unknown, -1, 1, 3)}, Tensors{x}, x),
		Refuses("ensure another", array.EnsureShape{Want: graph.Describe(tensor.Unknown, 2, 3)}, Tensors{x}, "is not [2,3]"),
		Gives("broadcast", array.BroadcastShapes{}, Tensors{Int64s(2, 1, 3), Int64s(4, 1)}, Int64s(2, 4, 3)),
		Gives("gradient axes", array.BroadcastAxes{}, Tensors{Int64s(2, 1, 3), Int64s(4, 1)}, Int64s(1), Int64s(0, 2)),
		Gives("gradient axes of equal shapes", array.BroadcastAxes{}, Tensors{Int64s(1, 3), Int64s(1, 3)}, Int64s(), Int64s()),
		Gives("offsets", array.ConcatOffsets{N: 2}, Tensors{Index(-1), Int64s(2, 3), Int64s(2, 5)}, Int64s(0, 0), Int64s(0, 3)),
	)
}

func TestReshapes(t *testing.T) {
	x := Offsets(2, 1, 3)
	RunAndSpoil(t,
		Gives("rest", array.Reshape{}, Tensors{x, Int64s(-1, 2)}, Offsets(3, 2)),
		Gives("copied", array.Reshape{CopyZeros: true}, Tensors{x, Int64s(0, -1)}, Offsets(2, 3)),
		Gives("empty batch", array.Reshape{CopyZeros: true}, Tensors{Offsets(0, 2, 3), Int64s(0, -1)}, Offsets(0, 6)),
		Gives("rest beside a zero", array.Reshape{}, Tensors{Offsets(0, 2, 3), Int64s(0, -1)}, Offsets(0, 6)),
		Gives("empty rest", array.Reshape{}, Tensors{Offsets(0, 6), Int64s(-1, 2)}, Offsets(0, 2)),
		Refuses("wrong size", array.Reshape{}, Tensors{x, Int64s(4, -1)}, "cannot reshape 6 elements to [4 -1]"),
		Refuses("two rests", array.Reshape{}, Tensors{x, Int64s(-1, -1)}, "cannot reshape"),
		Gives("flatten", array.Flatten{Axis: -1}, Tensors{x}, Offsets(2, 3)),
		Gives("flatten at the end", array.Flatten{Axis: 3}, Tensors{x}, Offsets(6, 1)),
		Gives("expand", array.ExpandDims{}, Tensors{x, Int64s(-1, 0)}, Offsets(1, 2, 1, 3, 1)),
		Refuses("expand twice", array.ExpandDims{}, Tensors{x, Int64s(4, -1)}, "named twice"),
		Gives("squeeze all", array.Squeeze{}, Tensors{Offsets(1, 2, 1)}, Offsets(2)),
		Gives("squeeze one", array.Squeeze{}, Tensors{Offsets(1, 2, 1), Int64s(-1)}, Offsets(1, 2)),
		Refuses("squeeze a long axis", array.Squeeze{}, Tensors{x, Int64s(0)}, "whose length is 2"),
	)
}

func TestTransposes(t *testing.T) {
	x := Offsets(2, 1, 3)
	RunAndSpoil(t,
		Gives("reversed", array.Transpose{}, Tensors{x}, F32(Shape{3, 1, 2}, 0, 3, 1, 4, 2, 5)),
		Gives("permuted", array.Transpose{}, Tensors{x, Int64s(2, 0, 1)}, F32(Shape{3, 2, 1}, 0, 3, 1, 4, 2, 5)),
		Refuses("not a permutation", array.Transpose{}, Tensors{x, Int64s(0, 0, 1)}, "named twice"),
		Gives("to the end", array.MoveAxis{From: 0, To: -1}, Tensors{x}, F32(Shape{1, 3, 2}, 0, 3, 1, 4, 2, 5)),
		Gives("to the start", array.MoveAxis{From: -1, To: 0}, Tensors{x}, F32(Shape{3, 2, 1}, 0, 3, 1, 4, 2, 5)),
	)
}

func TestJoinsAndSplits(t *testing.T) {
	x, left, right := Offsets(2, 3), F32(Shape{2, 1}, 0, 3), F32(Shape{2, 2}, 1, 2, 4, 5)
	columns := Tensors{F32(Shape{2}, 0, 3), F32(Shape{2}, 1, 4), F32(Shape{2}, 2, 5)}
	RunAndSpoil(t,
		Gives("concat", array.Concat{}, Tensors{left, right, Index(-1)}, x),
		Gives("concat an empty vector", array.Concat{}, Tensors{Offsets(0), x, Index(1)}, x),
		Refuses("concat other shapes", array.Concat{}, Tensors{left, right, Index(0)}, "differ outside axis 0"),
		Refuses("concat other types", array.Concat{}, Tensors{Offsets(1), tensor.Vector[int32](1), Index(0)}, "float32 and int32 differ"),
		Gives("pack", array.Pack{Axis: -1}, columns, x),
		Gives("unpack", array.Unpack{N: 3, Axis: 1}, Tensors{x}, columns...),
		Gives("split by sizes", array.Split{N: 2}, Tensors{x, Index(1), Int64s(1, -1)}, left, right),
		Gives("split unevenly", array.Split{N: 2, ShortLast: true}, Tensors{Offsets(3), Index(0)}, Offsets(2), F32(Shape{1}, 2)),
		Refuses("split with a rest", array.Split{N: 2}, Tensors{x, Index(1)}, "into 2 equal parts"),
	)
}

func TestFillsAndRepeats(t *testing.T) {
	column, tenths := Offsets(2, 1), Tensors{Scalar[float32](-0.6), Scalar[float32](-0.3), Scalar[float32](0.1)}
	RunAndSpoil(t,
		Gives("fill", array.Fill{}, Tensors{Int64s(2, 1), Scalar("a")}, T(Shape{2, 1}, "a", "a")),
		Gives("long fill", array.Fill{}, Tensors{Int64s(5000), Index(7)}, Int64s(slices.Repeat([]int64{7}, 5000)...)),
		Gives("zeros", array.FillLike{}, Tensors{column}, F32(Shape{2, 1}, 0, 0)),
		Gives("ones", array.FillLike{Ones: true}, Tensors{column}, F32(Shape{2, 1}, 1, 1)),
		Gives("falling range", array.Range{}, Tensors{Index(5), Index(-2), Index(-3)}, Int64s(5, 2, -1)),
		Gives("widest range", array.Range{}, Tensors{Scalar[int8](-128), Scalar[int8](127), Scalar[int8](100)}, tensor.Vector[int8](-128, -28, 72)),
		Gives("fractional range", array.Range{}, Tensors{Scalar(0.0), Scalar(1.0), Scalar(0.4)}, tensor.Vector(0, 0.4, 0.8)),
		Gives("narrow count", array.Range{}, tenths, F32(Shape{3}, -0.6, -0.5, -0.4)),
		Gives("wide count", array.Range{WideCount: true}, tenths, F32(Shape{4}, -0.6, -0.5, -0.4, -0.3)),
		Gives("range that leads away", array.Range{}, Tensors{Index(5), Index(0), Index(1)}, Int64s()),
		Refuses("strict range", array.Range{Strict: true}, Tensors{Index(5), Index(0), Index(1)}, "do not lead"),
		Gives("linspace", array.LinSpace{}, Tensors{Scalar(1.0), Scalar(2.0), Index(3)}, tensor.Vector(1, 1.5, 2)),
		Gives("broadcast", array.BroadcastTo{}, Tensors{column, Int64s(2, 2)}, F32(Shape{2, 2}, 0, 0, 1, 1)),
		Gives("mutual", array.BroadcastTo{Mutual: true}, Tensors{column, Int64s(2)}, F32(Shape{2, 2}, 0, 0, 1, 1)),
		Refuses("not mutual", array.BroadcastTo{}, Tensors{column, Int64s(1, 2)}, "cannot broadcast"),
		Gives("tile", array.Tile{}, Tensors{column, Int64s(2, 2)}, F32(Shape{4, 2}, 0, 0, 1, 1, 0, 0, 1, 1)),
	)
}

func TestKnownShapesAreInferredAsValues(t *testing.T) {
	static, batched := []graph.Desc{graph.Describe(tensor.Bool, 2, 3)}, []graph.Desc{graph.Describe(tensor.Bool, -1, 3)}
	Equal(t, array.Shape{}.Infer(static)[0].Value, Int64s(2, 3))
	Equal(t, array.Size{Type: tensor.Int32}.Infer(static)[0].Value, Scalar[int32](6))
	Equal(t, array.Rank{}.Infer(batched)[0].Value, Scalar[int32](2))
}
