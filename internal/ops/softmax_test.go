package ops_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
)

func TestSoftmax(t *testing.T) {
	const ln3 = 1.0986123
	x, inf := f32(shape{2, 2}, 0, ln3, 0, ln3), float32(math.Inf(1))
	runArrayCases(t,
		gives("rows", ops.Softmax{Axis: -1}, list{x}, f32(shape{2, 2}, 0.25, 0.75, 0.25, 0.75)),
		gives("columns", ops.Softmax{}, list{x}, f32(shape{2, 2}, 0.5, 0.5, 0.5, 0.5)),
		gives("trailing", ops.Softmax{Trailing: true}, list{x}, f32(shape{2, 2}, 0.125, 0.375, 0.125, 0.375)),
		gives("masked", ops.Softmax{}, list{f32(shape{3}, 1000, -inf, 1000)}, f32(shape{3}, 0.5, 0, 0.5)),
		gives("masked pair", ops.Softmax{}, list{f32(shape{2}, -inf, 3)}, f32(shape{2}, 0, 1)),
		gives("log", ops.Softmax{Log: true}, list{f32(shape{2}, 1000, 0)}, f32(shape{2}, 0, -1000)),
	)
}

func TestSoftmaxOnVectorKernels(t *testing.T) {
	var cases []opstest.Case
	for _, dims := range []shape{{300, 2, 1}, {300, 7, 1}, {9, 1, 1}, {3, 600, 1}, {2, 5, 300}, {2, 20, 5}} {
		for _, log := range []bool{false, true} {
			cases = append(cases, againstFloat64(t, fmt.Sprint(dims, log), ops.Softmax{Axis: 1, Log: log}, eighths(dims...)))
		}
	}
	opstest.Run(t, cases)
}

func TestLosses(t *testing.T) {
	logs := f32(shape{3, 2}, -1, -2, -3, -4, -5, -6)
	runArrayCases(t,
		gives("weighted", ops.LabelLoss{Ignores: true, Ignored: -100}, list{logs, indexList(1, -100, 0), f32(shape{2}, 2, 10)},
			f32(shape{3}, 20, 0, 10), f32(shape{3}, 10, 0, 2)),
		gives("spatial", ops.LabelLoss{}, list{f32(shape{1, 2, 2}, -1, -2, -3, -4), i64(shape{1, 2}, 1, 0)}, f32(shape{1, 2}, 3, 2), f32(shape{1, 2}, 1, 1)),
		gives("sparse", ops.SparseCrossEntropy{}, list{f32(shape{1, 2}, 7, 7), indexList(1)}, f32(shape{1}, math.Ln2), f32(shape{1, 2}, 0.5, -0.5)),
		refuses("bad label", ops.SparseCrossEntropy{}, list{logs, indexList(0, 2, 0)}, "label 2 is out of range for 2 classes"),
	)
}
