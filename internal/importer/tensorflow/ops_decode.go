package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/signal"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"DecodeRaw": decodeRaw, "DecodePaddedRaw": decodeRaw,
		"DecodeCSV": decodeCSV,

		"ParseExample":       parseExample,
		"ParseExampleV2":     parseExampleV2,
		"ParseSingleExample": parseSingleExample,

		// Each of these takes any format, as in TensorFlow.
		"DecodePng":  func(n *node) []graph.Port { return n.As(imageDecoder(n)) },
		"DecodeBmp":  func(n *node) []graph.Port { return n.As(imageDecoder(n)) },
		"DecodeJpeg": decodeJpeg,
		"DecodeImage": func(n *node) []graph.Port {
			o := imageDecoder(n)
			o.Frames = n.Flag("expand_animations", true)
			return n.As(o)
		},
		"DecodeGif": func(n *node) []graph.Port {
			frames := n.Add(vision.DecodeImage{Channels: 3, DType: tensor.Uint8, Frames: true}, n.In(0))
			return n.Emit(array.BroadcastTo{Mutual: true}, frames, n.Ints(1, 1, 1, 1)) // any other format is one frame
		},
		"DecodeAndCropJpeg": func(n *node) []graph.Port {
			window := n.Emit(array.Split{N: 2}, n.Add(elementwise.Cast{To: tensor.Int64}, n.In(1)), n.Int(0))
			withChannels := func(p graph.Port, last int) graph.Port { return n.Add(array.Concat{}, p, n.Ints(last), n.Int(0)) }
			return n.Emit(array.SliceBySize{}, decodeJpeg(n)[0], withChannels(window[0], 0), withChannels(window[1], -1))
		},
		"ExtractJpegShape": func(n *node) []graph.Port { return n.As(vision.JPEGShape{Type: n.dtype("output_type", tensor.Int32)}) },

		"EncodePng":                 func(n *node) []graph.Port { return n.As(vision.EncodePNG{Compression: n.Integer("compression", -1)}) },
		"EncodeJpeg":                encodeJpeg,
		"EncodeJpegVariableQuality": direct(vision.EncodeJPEG{}),
		"EncodeWav":                 direct(signal.EncodeWAV{}),
	})
}

func decodeRaw(n *node) []graph.Port {
	n.Require("out_type")
	return n.As(dataset.DecodeRaw{DType: n.dtype("out_type", tensor.Unknown), BigEndian: !n.Flag("little_endian", true)})
}

func decodeCSV(n *node) []graph.Port {
	delimiter := n.Text("field_delim", ",")
	if len(delimiter) != 1 {
		return n.Fail("field_delim %q must be one byte", delimiter)
	}
	return n.As(dataset.DecodeCSV{
		Columns: len(n.typeCodes("OUT_TYPE")), Selected: n.Integers("select_cols"),
		Delimiter: delimiter[0], Quotes: n.Flag("use_quote_delim", true), Missing: n.Text("na_value", ""),
	})
}

func exampleParser(n *node) dataset.ParseExample {
	n.Ignore("Nsparse", "Ndense", "num_sparse")
	return dataset.ParseExample{
		Sparse: n.dtypes("sparse_types"), Dense: n.descs("Tdense", "dense_shapes"),
		Ragged: n.dtypes("ragged_value_types"), RaggedSplits: n.dtypes("ragged_split_types"),
	}
}

func parseExample(n *node) []graph.Port {
	o := exampleParser(n)
	return parseWithKeyInputs(n, o, len(o.Sparse)+len(o.Dense))
}

func parseExampleV2(n *node) []graph.Port { return parseWithKeyInputs(n, exampleParser(n), 3) }

// parseWithKeyInputs maps a node whose inputs are the records, their names, the keys and the defaults.
func parseWithKeyInputs(n *node, o dataset.ParseExample, keys int) []graph.Port {
	in := n.Inputs()
	if want := 2 + keys + len(o.Dense); len(in) != want {
		return n.Fail("want %d inputs, got %d", want, len(in))
	}
	return n.Emit(o, slices.Concat(in[:1], in[2+keys:], in[2:2+keys])...)
}

func parseSingleExample(n *node) []graph.Port {
	keys := slices.Concat(n.Texts("sparse_keys"), n.Texts("dense_keys"))
	return n.Emit(exampleParser(n), append(slices.Clone(n.Inputs()), n.Const(tensor.Vector(keys...)))...)
}

func imageDecoder(n *node) vision.DecodeImage {
	return vision.DecodeImage{Channels: n.Integer("channels", 0), DType: n.dtype("dtype", tensor.Uint8)}
}

func decodeJpeg(n *node) []graph.Port {
	n.Ignore("dct_method") // a hint, which TensorFlow may ignore too
	n.Ignore("acceptable_fraction")
	if n.Integer("ratio", 1) != 1 || !n.Flag("fancy_upscaling", true) || n.Flag("try_recover_truncated", false) {
		return n.Fail("ratio, fancy_upscaling and try_recover_truncated must have their default values")
	}
	return n.Emit(imageDecoder(n), n.In(0))
}

func encodeJpeg(n *node) []graph.Port {
	n.Choice("format", "", "rgb", "grayscale")                                         // the image's channels say the same
	n.Ignore("progressive", "optimize_size", "density_unit", "x_density", "y_density") // these change no pixel
	if !n.Flag("chroma_downsampling", true) || n.Text("xmp_metadata", "") != "" {
		return n.Fail("chroma_downsampling and xmp_metadata must have their default values")
	}
	return n.Emit(vision.EncodeJPEG{}, n.In(0), n.Int(n.Integer("quality", 95)))
}
