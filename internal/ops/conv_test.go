package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// signalOf is one image of one dimension and one channel, and tapsOf is a filter for it.
func signalOf(values ...float32) *tensor.Tensor { return f32(shape{1, len(values), 1}, values...) }
func tapsOf(values ...float32) *tensor.Tensor   { return f32(shape{len(values), 1, 1}, values...) }

// sparseTaps makes an image of one pixel so large that only two are padded at a time.
var sparseTaps = ops.Window{Dilations: shape{700_000}, Pads: shape{0, 700_000}}

func TestConv(t *testing.T) {
	x, w := signalOf(1, 2, 3, 4), tapsOf(10, 1)
	conv := func(window ops.Window) ops.Conv { return ops.Conv{Window: window} }
	same := ops.Window{Padding: ops.PadSameUpper}
	pixel := f32(shape{1, 1, 2}, 1, 10)
	opstest.Run(t, []opstest.Case{
		{Name: "valid", Op: ops.Conv{}, In: list{x, w}, Want: list{signalOf(12, 23, 34)}},
		{Name: "same upper", Op: conv(same), In: list{x, w}, Want: list{signalOf(12, 23, 34, 40)}},
		{Name: "same lower", Op: conv(ops.Window{Padding: ops.PadSameLower}), In: list{x, w}, Want: list{signalOf(1, 12, 23, 34)}},
		{Name: "pads and strides", Op: conv(ops.Window{Pads: shape{1, 2}, Strides: shape{2}}), In: list{x, w}, Want: list{signalOf(1, 23, 40)}},
		{Name: "dilated", Op: conv(ops.Window{Dilations: shape{2}}), In: list{x, w}, Want: list{signalOf(13, 24)}},
		{Name: "groups", Op: ops.Conv{}, In: list{f32(shape{1, 1, 4}, 1, 2, 3, 4), f32(shape{1, 2, 2}, 1, 10, 100, 1000)}, Want: list{f32(shape{1, 1, 2}, 201, 4030)}},
		{Name: "multiplier", Op: ops.Conv{Depthwise: true}, In: list{pixel, f32(shape{1, 2, 2}, 1, 2, 3, 4)}, Want: list{f32(shape{1, 1, 4}, 1, 2, 30, 40)}},
		{
			Name: "fused", Op: ops.Conv{Activation: fusedRelu}, In: list{x, w, f32(shape{1}, -20), signalOf(1, 2, 3)},
			Want: list{signalOf(0, 5, 17)},
		},
		{Name: "integers", Op: ops.Conv{}, In: list{i32(shape{1, 3, 1}, 1, 2, 3), i32(shape{2, 1, 1}, 10, 1)}, Want: list{i32(shape{1, 2, 1}, 12, 23)}},
		{Name: "no images", Op: ops.Conv{}, In: list{f32(shape{0, 4, 1}), w}, Want: list{f32(shape{0, 3, 1})}},
		{Name: "no room", Op: ops.Conv{}, In: list{signalOf(1), w}, Want: list{signalOf()}},
		{Name: "only padding", Op: conv(ops.Window{Pads: shape{1, 1}}), In: list{signalOf(), w}, Want: list{signalOf(0)}},
		againstFloat64(t, "Winograd", conv(same), eighths(2, 9, 11, 48), eighths(3, 3, 48, 40), eighths(40), eighths(2, 9, 11, 40)),
		againstFloat64(t, "depthwise", ops.Conv{Window: same, Groups: 20}, eighths(2, 9, 11, 20), eighths(5, 5, 1, 20)),
		againstFloat64(t, "images in much padding", conv(sparseTaps), eighths(3, 1, 2), eighths(2, 2, 2)),
		againstFloat64(t, "volume", conv(ops.Window{Pads: shape{0, 1, 2, 1, 0, 1}, Strides: shape{1, 2, 3}}), eighths(2, 4, 5, 6, 3), eighths(2, 3, 2, 3, 5)),
		{Name: "channels", Op: ops.Conv{Groups: 1}, In: list{pixel, tapsOf(1)}, Err: "has 2 channels, but the filter takes 1"},
		{Name: "uneven groups", Op: ops.Conv{}, In: list{pixel, tapsOf(1)}, Err: "do not divide into 2 groups"},
		{Name: "ranks", Op: ops.Conv{}, In: list{x, eighths(1, 1, 1, 1)}, Err: "rank"},
		{Name: "zero stride", Op: conv(ops.Window{Strides: shape{0}}), In: list{x, w}, Err: "strides [0] are out of range"},
		{Name: "large kernel", Op: ops.Conv{}, In: list{signalOf(1), tapsOf(1, 2, 3)}, Err: "does not fit"},
		{
			Name: "vast padding", Op: conv(ops.Window{Pads: shape{0, 0, 1 << 30, 1 << 30}, Strides: shape{1 << 30, 1 << 30}}),
			In: list{eighths(1, 1, 1, 1), eighths(1, 1, 1, 1)}, Err: "with its padding",
		},
	})
}

func TestConvTranspose(t *testing.T) {
	x, w := signalOf(1, 10), tapsOf(1, 2, 3)
	twice, same := ops.Window{Strides: shape{2}}, ops.Window{Strides: shape{2}, Padding: ops.PadSameUpper}
	opstest.Run(t, []opstest.Case{
		{Name: "plain", Op: ops.ConvTranspose{}, In: list{x, w}, Want: list{signalOf(1, 12, 23, 30)}},
		{Name: "strided", Op: ops.ConvTranspose{Window: twice, OutputPadding: shape{1}}, In: list{x, w}, Want: list{signalOf(1, 2, 13, 20, 30, 0)}},
		{Name: "pads", Op: ops.ConvTranspose{Window: ops.Window{Pads: shape{1, 2}}}, In: list{x, w}, Want: list{signalOf(12)}},
		{Name: "same", Op: ops.ConvTranspose{Window: same}, In: list{x, w}, Want: list{signalOf(1, 2, 13, 20)}},
		{Name: "output shape", Op: ops.ConvTranspose{Window: twice, OutputShape: shape{4}}, In: list{x, w}, Want: list{signalOf(2, 13, 20, 30)}},
		{Name: "given shape", Op: ops.ConvTranspose{Window: same}, In: list{x, w, op.Absent, i32(shape{3}, 1, 3, 1)}, Want: list{signalOf(2, 13, 20)}},
		{Name: "given length", Op: ops.ConvTranspose{Window: same}, In: list{x, w, op.Absent, i32(shape{1}, 3)}, Want: list{signalOf(2, 13, 20)}},
		{
			Name: "given channels first", Op: ops.ConvTranspose{Window: same, ShapeChannelsFirst: true},
			In: list{x, w, op.Absent, i32(shape{3}, 1, 1, 3)}, Want: list{signalOf(2, 13, 20)},
		},
		{Name: "fused", Op: ops.ConvTranspose{Activation: fusedRelu}, In: list{x, w, f32(shape{1}, -12)}, Want: list{signalOf(0, 0, 11, 18)}},
		{
			Name: "depthwise", Op: ops.ConvTranspose{Depthwise: true}, In: list{f32(shape{1, 1, 4}, 1, 10, 100, 1000), f32(shape{1, 2, 2}, 1, 2, 3, 4)},
			Want: list{f32(shape{1, 1, 2}, 21, 4300)},
		},
		againstFloat64(t, "groups", ops.ConvTranspose{Groups: 2}, eighths(2, 5, 6, 8), eighths(3, 2, 3, 8), eighths(6)),
		againstFloat64(t, "implied groups", ops.ConvTranspose{}, eighths(1, 2, 8), eighths(3, 3, 8), op.Absent, i32(shape{3}, 1, 4, 6)),
		againstFloat64(t, "doubling", ops.ConvTranspose{Window: ops.Window{Strides: shape{2, 2}, Pads: shape{1, 1, 1, 1}}}, eighths(1, 9, 9, 8), eighths(4, 4, 5, 8)),
		{Name: "wrong shape", Op: ops.ConvTranspose{}, In: list{x, w, op.Absent, i32(shape{3}, 1, 9, 1)}, Err: "would not give"},
		{Name: "channels", Op: ops.ConvTranspose{}, In: list{eighths(1, 2, 2), w}, Err: "has 2 channels"},
		{Name: "all cropped", Op: ops.ConvTranspose{Window: ops.Window{Pads: shape{3, 3}}}, In: list{x, w}, Err: "larger than the result"},
	})
}

func TestConvFilterGradient(t *testing.T) {
	x, taps := signalOf(1, 2, 3), i32(shape{3}, 2, 1, 1)
	same := ops.Window{Padding: ops.PadSameUpper}
	opstest.Run(t, []opstest.Case{
		{Name: "valid", Op: ops.ConvFilterGradient{}, In: list{x, taps, signalOf(10, 1)}, Want: list{tapsOf(12, 23)}},
		{Name: "same", Op: ops.ConvFilterGradient{Window: same}, In: list{x, taps, signalOf(100, 10, 1)}, Want: list{tapsOf(123, 230)}},
		{Name: "no images", Op: ops.ConvFilterGradient{}, In: list{f32(shape{0, 3, 1}), taps, f32(shape{0, 2, 1})}, Want: list{tapsOf(0, 0)}},
		againstFloat64(t, "dense", ops.ConvFilterGradient{Window: same}, eighths(3, 9, 9, 4), i32(shape{4}, 3, 3, 4, 10), eighths(3, 9, 9, 10)),
		againstFloat64(t, "depthwise", ops.ConvFilterGradient{Depthwise: true}, eighths(3, 9, 9, 4), i32(shape{4}, 3, 3, 4, 2), eighths(3, 7, 7, 8)),
		againstFloat64(t, "images in much padding", ops.ConvFilterGradient{Window: sparseTaps}, eighths(3, 1, 2), i32(shape{3}, 2, 2, 2), eighths(3, 1, 2)),
		{Name: "wrong gradient", Op: ops.ConvFilterGradient{}, In: list{x, taps, x}, Err: "the convolution gives [1,2,1]"},
	})
}

func TestConvChain(t *testing.T) {
	same := ops.Window{Padding: ops.PadSameUpper}
	block := ops.ConvChain{Convs: []ops.Conv{{Activation: fusedRelu}, {Window: same, Depthwise: true}, {}}}
	inputs := func(x, residual *tensor.Tensor) list {
		return list{x, eighths(1, 1, 48, 4), eighths(4), residual, eighths(1, 1, 4, 48), eighths(48), eighths(3, 3, 48, 1), op.Absent}
	}
	opstest.Run(t, []opstest.Case{
		againstFloat64(t, "in strips", block, inputs(eighths(2, 70, 50, 4), eighths(2, 70, 50, 4))...),
		againstFloat64(t, "residual that broadcasts", block, inputs(eighths(1, 40, 50, 4), eighths(50, 1))...),
		againstFloat64(t, "small", block, inputs(eighths(2, 5, 5, 4), op.Absent)...),
		againstFloat64(t, "no images", block, inputs(eighths(0, 5, 5, 4), op.Absent)...),
	})
}
