package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"NonMaxSuppression": func(n *node) []graph.Port {
			threshold := n.Const(tensor.Scalar(n.Float("iou_threshold", 0.5)))
			return n.Emit(vision.NonMaxSuppression{}, n.In(0), n.In(1), n.In(2), threshold)[:1]
		},
		"NonMaxSuppressionV2": func(n *node) []graph.Port { return suppress(n)[:1] },
		"NonMaxSuppressionV3": func(n *node) []graph.Port { return suppress(n)[:1] },
		"NonMaxSuppressionV4": func(n *node) []graph.Port { return slices.Delete(suppress(n), 1, 2) },
		"NonMaxSuppressionV5": suppress,
		"CombinedNonMaxSuppression": func(n *node) []graph.Port {
			return n.As(vision.CombinedSuppression{PadPerClass: n.Flag("pad_per_class", false), Clip: n.Flag("clip_boxes", true)})
		},
	})
}

// suppress returns the indices, their scores and their number.
func suppress(n *node) []graph.Port {
	n.Ignore("T_threshold")
	return n.As(vision.NonMaxSuppression{Pad: n.Flag("pad_to_max_output_size", false)})
}
