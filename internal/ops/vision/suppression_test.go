package vision_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestSuppression(t *testing.T) {
	// The first two overlap by a half, and the second has its corners swapped.
	corners := []float32{0, 0, 1, 2, 1, 1, 0, 0, 5, 5, 6, 6}
	boxes, floats, ints := F32(Shape{3, 4}, corners...), tensor.Vector[float32], tensor.Vector[int32]
	scores, loose, tight, count := floats(0.8, 0.9, -0.5), Scalar[float32](0.5), Scalar[float32](0.4), Scalar[int32]
	RunAndSpoil(t,
		Gives("overlap", vision.NonMaxSuppression{}, Tensors{boxes, scores, Index(9), tight}, ints(1, 2), floats(0.9, -0.5), count(2)),
		Gives("at the threshold", vision.NonMaxSuppression{}, Tensors{boxes, scores, Index(2), loose}, ints(1, 0), floats(0.9, 0.8), count(2)),
		Gives("ties", vision.NonMaxSuppression{}, Tensors{boxes, floats(1, 1, 1), Index(9), tight}, ints(0, 2), floats(1, 1), count(2)),
		Gives("padded", vision.NonMaxSuppression{Pad: true}, Tensors{boxes, scores, Index(2), loose, Scalar[float32](0.8)}, ints(1, 0), floats(0.9, 0), count(1)),
		Gives("soft", vision.NonMaxSuppression{}, Tensors{boxes, floats(0.8, 0.9, 0.5), Index(9), tight, op.Absent, Scalar[float32](0.125)},
			ints(1, 2, 0), floats(0.9, 0.5, 0.8/math.E), count(3)),
		Refuses("bad threshold", vision.NonMaxSuppression{}, Tensors{boxes, scores, Index(9), Scalar[float32](2)}, "not between 0 and 1"),
		Gives("classes", vision.ClassSuppression{}, Tensors{F32(Shape{1, 3, 4}, corners...), F32(Shape{1, 2, 3}, 1, 2, 0, 2, 1, 3), Index(9), tight, loose},
			I64(Shape{3, 3}, 0, 0, 1, 0, 1, 2, 0, 1, 0)),
		Gives("centred", vision.ClassSuppression{Centered: true}, Tensors{F32(Shape{1, 2, 4}, 0, 0, 2, 2, 2, 2, 1, 1), F32(Shape{1, 1, 2}, 1, 2), Index(9)},
			I64(Shape{2, 3}, 0, 0, 1, 0, 0, 0)),
		Gives("combined", vision.CombinedSuppression{Clip: true},
			Tensors{F32(Shape{1, 3, 1, 4}, corners...), F32(Shape{1, 3, 2}, 1, 3, 2, 1, 0, 0), Index(9), Index(3), tight, loose},
			F32(Shape{1, 3, 4}, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0), F32(Shape{1, 3}, 3, 2, 0), F32(Shape{1, 3}, 1, 0, 0), ints(2)),
	)
}
