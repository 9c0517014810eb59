package ops_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestRecolour(t *testing.T) {
	rgb, hsv := f32(shape{3, 3}, 1, 0, 0, 0.25, 0.25, 0.5, 0.5, 0.5, 0.5), f32(shape{3, 3}, 0, 1, 1, 2.0/3, 0.5, 0.5, 0, 0, 0.5)
	runArrayCases(t,
		gives("to HSV", ops.Recolour{}, list{rgb}, hsv),
		gives("to RGB", ops.Recolour{Change: ops.HSVToRGB}, list{hsv}, rgb),
		gives("hue", ops.Recolour{Change: ops.ShiftHue}, list{rgb, scalar[float32](-0.5)}, f32(shape{3, 3}, 0, 1, 1, 0.5, 0.5, 0.25, 0.5, 0.5, 0.5)),
		gives("saturation", ops.Recolour{Change: ops.ScaleSaturation}, list{rgb, scalar[float32](4)}, f32(shape{3, 3}, 1, 0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5)),
		refuses("two channels", ops.Recolour{}, list{f32(shape{2}, 0, 0)}, "3 channels"))
}

func TestWarp(t *testing.T) {
	shifted := func(by float32) list {
		return list{f32(shape{1, 1, 3, 1}, 1, 2, 3), f32(shape{1, 8}, 1, 0, by, 0, 1, 0, 0, 0), tensor.Vector[int32](1, 3), scalar[float32](9)}
	}
	row := func(values ...float32) *tensor.Tensor { return f32(shape{1, 1, 3, 1}, values...) }
	runArrayCases(t,
		gives("constant", ops.Warp{}, shifted(1), row(2, 3, 9)),
		gives("bilinear", ops.Warp{Bilinear: true}, shifted(0.5), row(1.5, 2.5, 6)),
		gives("reflect", ops.Warp{Edge: ops.WarpReflect}, shifted(-2), row(2, 1, 1)),
		gives("wrap", ops.Warp{Edge: ops.WarpWrap}, shifted(1), row(2, 3, 1)),
		gives("nearest", ops.Warp{Edge: ops.WarpNearest}, shifted(2), row(3, 3, 3)))
}

func TestRowOps(t *testing.T) {
	splits, values, size := tensor.Vector[int64](0, 3, 3, 4), tensor.Vector[int32](1, 5, 1, 0), scalar[int32](2)
	runArrayCases(t,
		gives("count", ops.RowBincount{}, list{splits, values, size, f32(shape{0})}, f32(shape{3, 2}, 0, 2, 0, 0, 1, 0)),
		gives("presence", ops.RowBincount{Presence: true}, list{splits, values, size, f32(shape{0})}, f32(shape{3, 2}, 0, 1, 0, 0, 1, 0)),
		gives("sparse, weighted", ops.RowBincount{Sparse: true},
			list{opstest.T[int64](shape{2, 2}, 0, 0, 1, 2), tensor.Vector[int32](1, 0), size, f32(shape{2}, 7, 8), tensor.Vector[int64](2, 3)},
			f32(shape{2, 2}, 0, 7, 8, 0)),
		gives("join", ops.JoinSegments{Separator: "-"}, list{tensor.Vector("a", "b", "c"), tensor.Vector[int32](2, 0, 2), scalar[int32](3)}, tensor.Vector("b", "", "a-c")),
		refuses("join out of range", ops.JoinSegments{}, list{tensor.Vector("a"), tensor.Vector[int32](2), size}, "out of range"))
}

func TestRaggedSurvivesPacking(t *testing.T) {
	ragged := list{tensor.Vector[int64](0, 1, 1, 3), tensor.Vector[int64](0, 2, 2, 3), tensor.Vector("a", "b", "c")}
	for _, byRow := range []bool{false, true} {
		packed := op.Must(op.Eval(t.Context(), ops.PackRagged{ByRow: byRow}, ragged...))
		runArrayCases(t,
			gives("whole", ops.UnpackRagged{Levels: 2, Values: tensor.String, Splits: tensor.Int64}, packed, ragged...),
			refuses("other rank", ops.UnpackRagged{Levels: 1, Values: tensor.String, Splits: tensor.Int64}, packed, "ragged axes"))
	}
}

func TestTemplate(t *testing.T) {
	runArrayCases(t,
		gives("nested", ops.Template{Pieces: []string{"x=", "!"}, Ends: 1}, list{f32(shape{2, 3}, 0.1, 2, 3, 1e6, 5, 16777216)},
			tensor.Scalar("x=[[0.1 ... 3]\n [1e+06 ... 16777216]]!")),
		gives("others", ops.Template{Pieces: []string{"", " ", " ", ""}, Ends: -1}, list{tensor.Scalar("it's\x01"), tensor.Vector(true, false), f32(shape{0, 2})},
			tensor.Scalar(`"it\'s\001" [1 0] []`)))
}

func TestCTCGreedyDecode(t *testing.T) {
	in := list{f32(shape{4, 1, 2}, 1, 0, 2, 0, 0, 3, 4, 0), tensor.Vector[int32](4)}
	runArrayCases(t,
		gives("merged", ops.CTCGreedyDecode{MergeRepeated: true, Blank: -1}, in,
			opstest.T[int64](shape{2, 2}, 0, 0, 0, 1), tensor.Vector[int64](0, 0), tensor.Vector[int64](1, 2), f32(shape{1, 1}, -10)),
		gives("blank first", ops.CTCGreedyDecode{}, in,
			opstest.T[int64](shape{1, 2}, 0, 0), tensor.Vector[int64](1), tensor.Vector[int64](1, 1), f32(shape{1, 1}, -10)),
		refuses("negative length", ops.CTCGreedyDecode{}, list{in[0], tensor.Vector[int32](-1)}, "length -1"),
		refuses("too long", ops.CTCGreedyDecode{}, list{in[0], tensor.Vector[int32](5)}, "length 5"))
}

func TestBlockLSTM(t *testing.T) {
	// The gates' sums are 0, 1, ln 3 and 0, so the forget gate is 3/4. The second time is not run.
	candidate := math.Tanh(1)
	cell := candidate/2 + 2*0.75
	none := f32(shape{1}, 0)
	in := list{
		f32(shape{2, 1, 1}, 1, 5), f32(shape{1, 1}, 2), f32(shape{1, 1}, 1), f32(shape{2, 4}, 1, 1, 0, 0, -1, 0, 0, 0),
		none, none, none, f32(shape{4}, 0, 0, 0, 0), scalar[int64](1),
	}
	var want list
	for _, value := range []float64{0.5, cell, 0.75, 0.5, candidate, math.Tanh(cell), math.Tanh(cell) / 2} {
		want = append(want, f32(shape{2, 1, 1}, float32(value), 0))
	}
	runArrayCases(t, gives("one step", ops.BlockLSTM{Sequence: true, ForgetBias: float32(math.Log(3))}, in, want...))
}
