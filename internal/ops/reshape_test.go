package ops_test

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestShapeOps(t *testing.T) {
	x := offsets(2, 1, 3)
	runArrayCases(t,
		gives("shape", ops.Shape{}, list{x}, indexList(2, 1, 3)),
		gives("size", ops.Size{Type: tensor.Int32}, list{x}, scalar[int32](6)),
		gives("rank", ops.Rank{}, list{x}, scalar[int32](3)),
		gives("ensure", ops.EnsureShape{Want: graph.Describe(tensor.Unknown, -1, 1, 3)}, list{x}, x),
		refuses("ensure another", ops.EnsureShape{Want: graph.Describe(tensor.Unknown, 2, 3)}, list{x}, "is not [2,3]"),
		gives("broadcast", ops.BroadcastShapes{}, list{indexList(2, 1, 3), indexList(4, 1)}, indexList(2, 4, 3)),
		gives("gradient axes", ops.BroadcastAxes{}, list{indexList(2, 1, 3), indexList(4, 1)}, indexList(1), indexList(0, 2)),
		gives("gradient axes of equal shapes", ops.BroadcastAxes{}, list{indexList(1, 3), indexList(1, 3)}, indexList(), indexList()),
		gives("offsets", ops.ConcatOffsets{N: 2}, list{indexOf(-1), indexList(2, 3), indexList(2, 5)}, indexList(0, 0), indexList(0, 3)),
	)
}

func TestReshapes(t *testing.T) {
	x := offsets(2, 1, 3)
	runArrayCases(t,
		gives("rest", ops.Reshape{}, list{x, indexList(-1, 2)}, offsets(3, 2)),
		gives("copied", ops.Reshape{CopyZeros: true}, list{x, indexList(0, -1)}, offsets(2, 3)),
		gives("empty batch", ops.Reshape{CopyZeros: true}, list{offsets(0, 2, 3), indexList(0, -1)}, offsets(0, 6)),
		gives("rest beside a zero", ops.Reshape{}, list{offsets(0, 2, 3), indexList(0, -1)}, offsets(0, 6)),
		gives("empty rest", ops.Reshape{}, list{offsets(0, 6), indexList(-1, 2)}, offsets(0, 2)),
		refuses("wrong size", ops.Reshape{}, list{x, indexList(4, -1)}, "cannot reshape 6 elements to [4 -1]"),
		refuses("two rests", ops.Reshape{}, list{x, indexList(-1, -1)}, "cannot reshape"),
		gives("flatten", ops.Flatten{Axis: -1}, list{x}, offsets(2, 3)),
		gives("flatten at the end", ops.Flatten{Axis: 3}, list{x}, offsets(6, 1)),
		gives("expand", ops.ExpandDims{}, list{x, indexList(-1, 0)}, offsets(1, 2, 1, 3, 1)),
		refuses("expand twice", ops.ExpandDims{}, list{x, indexList(4, -1)}, "named twice"),
		gives("squeeze all", ops.Squeeze{}, list{offsets(1, 2, 1)}, offsets(2)),
		gives("squeeze one", ops.Squeeze{}, list{offsets(1, 2, 1), indexList(-1)}, offsets(1, 2)),
		refuses("squeeze a long axis", ops.Squeeze{}, list{x, indexList(0)}, "whose length is 2"),
	)
}

func TestTransposes(t *testing.T) {
	x := offsets(2, 1, 3)
	runArrayCases(t,
		gives("reversed", ops.Transpose{}, list{x}, f32(shape{3, 1, 2}, 0, 3, 1, 4, 2, 5)),
		gives("permuted", ops.Transpose{}, list{x, indexList(2, 0, 1)}, f32(shape{3, 2, 1}, 0, 3, 1, 4, 2, 5)),
		refuses("not a permutation", ops.Transpose{}, list{x, indexList(0, 0, 1)}, "named twice"),
		gives("to the end", ops.MoveAxis{From: 0, To: -1}, list{x}, f32(shape{1, 3, 2}, 0, 3, 1, 4, 2, 5)),
		gives("to the start", ops.MoveAxis{From: -1, To: 0}, list{x}, f32(shape{3, 2, 1}, 0, 3, 1, 4, 2, 5)),
	)
}

func TestJoinsAndSplits(t *testing.T) {
	x, left, right := offsets(2, 3), f32(shape{2, 1}, 0, 3), f32(shape{2, 2}, 1, 2, 4, 5)
	columns := list{f32(shape{2}, 0, 3), f32(shape{2}, 1, 4), f32(shape{2}, 2, 5)}
	runArrayCases(t,
		gives("concat", ops.Concat{}, list{left, right, indexOf(-1)}, x),
		gives("concat an empty vector", ops.Concat{}, list{offsets(0), x, indexOf(1)}, x),
		refuses("concat other shapes", ops.Concat{}, list{left, right, indexOf(0)}, "differ outside axis 0"),
		refuses("concat other types", ops.Concat{}, list{offsets(1), tensor.Vector[int32](1), indexOf(0)}, "float32 and int32 differ"),
		gives("pack", ops.Pack{Axis: -1}, columns, x),
		gives("unpack", ops.Unpack{N: 3, Axis: 1}, list{x}, columns...),
		gives("split by sizes", ops.Split{N: 2}, list{x, indexOf(1), indexList(1, -1)}, left, right),
		gives("split unevenly", ops.Split{N: 2, ShortLast: true}, list{offsets(3), indexOf(0)}, offsets(2), f32(shape{1}, 2)),
		refuses("split with a rest", ops.Split{N: 2}, list{x, indexOf(1)}, "into 2 equal parts"),
	)
}

func TestFillsAndRepeats(t *testing.T) {
	column, tenths := offsets(2, 1), list{scalar[float32](-0.6), scalar[float32](-0.3), scalar[float32](0.1)}
	runArrayCases(t,
		gives("fill", ops.Fill{}, list{indexList(2, 1), scalar("a")}, opstest.T(shape{2, 1}, "a", "a")),
		gives("long fill", ops.Fill{}, list{indexList(5000), indexOf(7)}, indexList(slices.Repeat([]int64{7}, 5000)...)),
		gives("zeros", ops.FillLike{}, list{column}, f32(shape{2, 1}, 0, 0)),
		gives("ones", ops.FillLike{Ones: true}, list{column}, f32(shape{2, 1}, 1, 1)),
		gives("falling range", ops.Range{}, list{indexOf(5), indexOf(-2), indexOf(-3)}, indexList(5, 2, -1)),
		gives("widest range", ops.Range{}, list{scalar[int8](-128), scalar[int8](127), scalar[int8](100)}, tensor.Vector[int8](-128, -28, 72)),
		gives("fractional range", ops.Range{}, list{scalar(0.0), scalar(1.0), scalar(0.4)}, tensor.Vector(0, 0.4, 0.8)),
		gives("narrow count", ops.Range{}, tenths, f32(shape{3}, -0.6, -0.5, -0.4)),
		gives("wide count", ops.Range{WideCount: true}, tenths, f32(shape{4}, -0.6, -0.5, -0.4, -0.3)),
		gives("range that leads away", ops.Range{}, list{indexOf(5), indexOf(0), indexOf(1)}, indexList()),
		refuses("strict range", ops.Range{Strict: true}, list{indexOf(5), indexOf(0), indexOf(1)}, "do not lead"),
		gives("linspace", ops.LinSpace{}, list{scalar(1.0), scalar(2.0), indexOf(3)}, tensor.Vector(1, 1.5, 2)),
		gives("broadcast", ops.BroadcastTo{}, list{column, indexList(2, 2)}, f32(shape{2, 2}, 0, 0, 1, 1)),
		gives("mutual", ops.BroadcastTo{Mutual: true}, list{column, indexList(2)}, f32(shape{2, 2}, 0, 0, 1, 1)),
		refuses("not mutual", ops.BroadcastTo{}, list{column, indexList(1, 2)}, "cannot broadcast"),
		gives("tile", ops.Tile{}, list{column, indexList(2, 2)}, f32(shape{4, 2}, 0, 0, 1, 1, 0, 0, 1, 1)),
	)
}

func TestKnownShapesAreInferredAsValues(t *testing.T) {
	static, batched := []graph.Desc{graph.Describe(tensor.Bool, 2, 3)}, []graph.Desc{graph.Describe(tensor.Bool, -1, 3)}
	opstest.Equal(t, ops.Shape{}.Infer(static)[0].Value, indexList(2, 3))
	opstest.Equal(t, ops.Size{Type: tensor.Int32}.Infer(static)[0].Value, scalar[int32](6))
	opstest.Equal(t, ops.Rank{}.Infer(batched)[0].Value, scalar[int32](2))
}
