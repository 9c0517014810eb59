package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

func init() { register(table{"MaxRoiPool": maxRoiPool}) }

func maxRoiPool(n *node) []graph.Port {
	shape := n.integers("pooled_shape")
	if len(shape) != 2 || slices.Min(shape) < 1 {
		return n.Fail("pooled_shape is %v, not a height and a width", shape)
	}
	return []graph.Port{n.onImage(ops.RoiPool{Height: shape[0], Width: shape[1], Scale: n.float("spatial_scale", 1)}, n.In(1))}
}
