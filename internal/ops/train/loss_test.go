package train_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/train"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestLosses(t *testing.T) {
	logs := F32(Shape{3, 2}, -1, -2, -3, -4, -5, -6)
	RunAndSpoil(t,
		Gives("weighted", train.LabelLoss{Ignores: true, Ignored: -100}, Tensors{logs, Int64s(1, -100, 0), F32(Shape{2}, 2, 10)},
			F32(Shape{3}, 20, 0, 10), F32(Shape{3}, 10, 0, 2)),
		Gives("spatial", train.LabelLoss{}, Tensors{F32(Shape{1, 2, 2}, -1, -2, -3, -4), I64(Shape{1, 2}, 1, 0)}, F32(Shape{1, 2}, 3, 2), F32(Shape{1, 2}, 1, 1)),
		Gives("sparse", train.SparseCrossEntropy{}, Tensors{F32(Shape{1, 2}, 7, 7), Int64s(1)}, F32(Shape{1}, math.Ln2), F32(Shape{1, 2}, 0.5, -0.5)),
		Refuses("bad label", train.SparseCrossEntropy{}, Tensors{logs, Int64s(0, 2, 0)}, "label 2 is out of range for 2 classes"),
	)
}
