package ops_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestSuppression(t *testing.T) {
	// The first two overlap by a half, and the second has its corners swapped.
	corners := []float32{0, 0, 1, 2, 1, 1, 0, 0, 5, 5, 6, 6}
	boxes, floats, ints := f32(shape{3, 4}, corners...), tensor.Vector[float32], tensor.Vector[int32]
	scores, loose, tight, count := floats(0.8, 0.9, -0.5), scalar[float32](0.5), scalar[float32](0.4), scalar[int32]
	runArrayCases(t,
		gives("overlap", ops.NonMaxSuppression{}, list{boxes, scores, indexOf(9), tight}, ints(1, 2), floats(0.9, -0.5), count(2)),
		gives("at the threshold", ops.NonMaxSuppression{}, list{boxes, scores, indexOf(2), loose}, ints(1, 0), floats(0.9, 0.8), count(2)),
		gives("ties", ops.NonMaxSuppression{}, list{boxes, floats(1, 1, 1), indexOf(9), tight}, ints(0, 2), floats(1, 1), count(2)),
		gives("padded", ops.NonMaxSuppression{Pad: true}, list{boxes, scores, indexOf(2), loose, scalar[float32](0.8)}, ints(1, 0), floats(0.9, 0), count(1)),
		gives("soft", ops.NonMaxSuppression{}, list{boxes, floats(0.8, 0.9, 0.5), indexOf(9), tight, op.Absent, scalar[float32](0.125)},
			ints(1, 2, 0), floats(0.9, 0.5, 0.8/math.E), count(3)),
		refuses("bad threshold", ops.NonMaxSuppression{}, list{boxes, scores, indexOf(9), scalar[float32](2)}, "not between 0 and 1"),
		gives("classes", ops.ClassSuppression{}, list{f32(shape{1, 3, 4}, corners...), f32(shape{1, 2, 3}, 1, 2, 0, 2, 1, 3), indexOf(9), tight, loose},
			i64(shape{3, 3}, 0, 0, 1, 0, 1, 2, 0, 1, 0)),
		gives("centred", ops.ClassSuppression{Centered: true}, list{f32(shape{1, 2, 4}, 0, 0, 2, 2, 2, 2, 1, 1), f32(shape{1, 1, 2}, 1, 2), indexOf(9)},
			i64(shape{2, 3}, 0, 0, 1, 0, 0, 0)),
		gives("combined", ops.CombinedSuppression{Clip: true},
			list{f32(shape{1, 3, 1, 4}, corners...), f32(shape{1, 3, 2}, 1, 3, 2, 1, 0, 0), indexOf(9), indexOf(3), tight, loose},
			f32(shape{1, 3, 4}, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0), f32(shape{1, 3}, 3, 2, 0), f32(shape{1, 3}, 1, 0, 0), ints(2)),
	)
}
