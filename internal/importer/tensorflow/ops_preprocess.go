package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

// The ops that Keras's preprocessing layers, tf.image and ragged tensors put around a network.
func init() {
	register(table{
		"RGBToHSV":                   direct(vision.Recolour{Change: vision.RGBToHSV}),
		"HSVToRGB":                   direct(vision.Recolour{Change: vision.HSVToRGB}),
		"AdjustHue":                  direct(vision.Recolour{Change: vision.ShiftHue}),
		"AdjustSaturation":           direct(vision.Recolour{Change: vision.ScaleSaturation}),
		"AdjustContrastv2":           adjustContrast,
		"ImageProjectiveTransformV2": func(n *node) []graph.Port { return warp(n, n.Const(tensor.Scalar[float32](0))) },
		"ImageProjectiveTransformV3": func(n *node) []graph.Port { return warp(n, n.In(3)) },

		"RaggedBincount": func(n *node) []graph.Port { return n.As(sparse.RowBincount{Presence: n.Flag("binary_output", false)}) },
		"SparseBincount": func(n *node) []graph.Port {
			return n.Emit(sparse.RowBincount{Sparse: true, Presence: n.Flag("binary_output", false)}, n.In(0), n.In(1), n.In(3), n.In(4), n.In(2))
		},
		"RaggedTensorToVariant": func(n *node) []graph.Port {
			n.Ignore("RAGGED_RANK", "Tvalues", "Tsplits")
			return n.As(sparse.PackRagged{ByRow: n.Flag("batched_input", false)})
		},
		"RaggedTensorFromVariant": func(n *node) []graph.Port {
			n.Ignore("input_ragged_rank")
			n.Require("Tvalues")
			return n.As(sparse.UnpackRagged{Levels: n.count("output_ragged_rank"), Values: n.dtype("Tvalues", 0), Splits: n.dtype("Tsplits", tensor.Int64)})
		},
		"UnsortedSegmentJoin": func(n *node) []graph.Port {
			n.Ignore("Tnumsegments")
			return n.As(text.JoinSegments{Separator: n.Text("separator", "")})
		},
		"StringFormat": func(n *node) []graph.Port {
			return n.As(text.Template{Pieces: strings.Split(n.Text("template", "%s"), n.Text("placeholder", "%s")), Ends: n.Integer("summarize", 3)})
		},
	})
}

// adjustContrast scales each channel's distance from its mean over the image.
func adjustContrast(n *node) []graph.Port {
	x := n.In(0)
	mean := n.Add(reduce.Reduce{Kind: reduce.ReduceMean, KeepDims: true}, x, n.Ints(-3, -2))
	scaled := n.Binary(elementwise.Mul, n.Binary(elementwise.Sub, x, mean), n.Add(elementwise.CastLike{}, n.In(1), x))
	return n.Emit(elementwise.Binary{Fn: elementwise.Add}, scaled, mean)
}

func warp(n *node, constant graph.Port) []graph.Port {
	n.Ignore("dtype")
	edges := []string{vision.WarpConstant: "CONSTANT", vision.WarpReflect: "REFLECT", vision.WarpWrap: "WRAP", vision.WarpNearest: "NEAREST"}
	o := vision.Warp{
		Bilinear: n.Choice("interpolation", "NEAREST", "BILINEAR") == "BILINEAR",
		Edge:     vision.WarpEdge(slices.Index(edges, n.Choice("fill_mode", edges...))),
	}
	return n.Emit(o, n.In(0), n.In(1), n.In(2), constant)
}
