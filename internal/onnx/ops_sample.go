package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

func init() {
	register(table{
		"GridSample": gridSample,
		"RoiAlign":   roiAlign,
		"DeformConv": deformConv,
		"AffineGrid": func(n *node) []graph.Port { return n.as(ops.AffineGrid{AlignCorners: n.flag("align_corners", false)}) },
		"NonMaxSuppression": func(n *node) []graph.Port {
			return n.as(ops.ClassSuppression{Centered: n.flag("center_point_box", false)})
		},
	})
	registerIn(domainMicrosoft, table{"GridSample": gridSample})
}

func gridSample(n *node) []graph.Port {
	return []graph.Port{n.onImage(ops.GridSample{
		Mode: named(n, "mode", "linear", interpolations),
		Padding: named(n, "padding_mode", "zeros", map[string]ops.SamplePadding{
			"zeros": ops.SampleZeros, "border": ops.SampleBorder, "reflection": ops.SampleReflection,
		}),
		AlignCorners: n.flag("align_corners", false),
	}, n.In(1))}
}

func roiAlign(n *node) []graph.Port {
	coordinates := "half_pixel"
	if n.opset < 16 {
		coordinates = "output_half_pixel"
	}
	return []graph.Port{n.onImage(ops.RoiAlign{
		Height: n.integer("output_height", 1), Width: n.integer("output_width", 1),
		Scale: n.float("spatial_scale", 1), Samples: n.integer("sampling_ratio", 0), Max: n.choice("mode", "avg", "max") == "max",
		HalfPixel: named(n, "coordinate_transformation_mode", coordinates, map[string]bool{"half_pixel": true, "output_half_pixel": false}),
	}, n.In(1), n.In(2))}
}

func deformConv(n *node) []graph.Port {
	toLast := ops.MoveAxis{From: 1, To: -1}
	others := []graph.Port{n.convFilter(n.In(1)), n.Add(toLast, n.In(2)), n.Optional(3)}
	if n.Has(4) {
		others = append(others, n.Add(toLast, n.In(4)))
	}
	return []graph.Port{n.onImage(ops.DeformConv{Window: n.convWindow(), Groups: n.convGroups(), OffsetGroups: n.integer("offset_group", 1)}, others...)}
}
