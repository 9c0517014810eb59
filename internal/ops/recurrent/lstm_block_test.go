package recurrent_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/recurrent"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestBlockLSTM(t *testing.T) {
	// The gates' sums are 0, 1, ln 3 and 0, so the forget gate is 3/4. The second time is not run.
	candidate := math.Tanh(1)
	cell := candidate/2 + 2*0.75
	none := F32(Shape{1}, 0)
	in := Tensors{
		F32(Shape{2, 1, 1}, 1, 5), F32(Shape{1, 1}, 2), F32(Shape{1, 1}, 1), F32(Shape{2, 4}, 1, 1, 0, 0, -1, 0, 0, 0),
		none, none, none, F32(Shape{4}, 0, 0, 0, 0), Scalar[int64](1),
	}
	var want Tensors
	for _, value := range []float64{0.5, cell, 0.75, 0.5, candidate, math.Tanh(cell), math.Tanh(cell) / 2} {
		want = append(want, F32(Shape{2, 1, 1}, float32(value), 0))
	}
	RunAndSpoil(t, Gives("one step", recurrent.BlockLSTM{Sequence: true, ForgetBias: float32(math.Log(3))}, in, want...))
}
