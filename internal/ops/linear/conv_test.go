package linear_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/linear"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// sparseTaps makes an image of one pixel so large that only two are padded at a time.
var sparseTaps = linear.Window{Dilations: Shape{700_000}, Pads: Shape{0, 700_000}}

func TestConv(t *testing.T) {
	x, w := SignalOf(1, 2, 3, 4), TapsOf(10, 1)
	conv := func(window linear.Window) linear.Conv { return linear.Conv{Window: window} }
	same := linear.Window{Padding: linear.PadSameUpper}
	pixel := F32(Shape{1, 1, 2}, 1, 10)
	Run(t, []Case{
		{Name: "valid", Op: linear.Conv{}, In: Tensors{x, w}, Want: Tensors{SignalOf(12, 23, 34)}},
		{Name: "same upper", Op: conv(same), In: Tensors{x, w}, Want: Tensors{SignalOf(12, 23, 34, 40)}},
		{Name: "same lower", Op: conv(linear.Window{Padding: linear.PadSameLower}), In: Tensors{x, w}, Want: Tensors{SignalOf(1, 12, 23, 34)}},
		{Name: "pads and strides", Op: conv(linear.Window{Pads: Shape{1, 2}, Strides: Shape{2}}), In: Tensors{x, w}, Want: Tensors{SignalOf(1, 23, 40)}},
		{Name: "dilated", Op: conv(linear.Window{Dilations: Shape{2}}), In: Tensors{x, w}, Want: Tensors{SignalOf(13, 24)}},
		{Name: "groups", Op: linear.Conv{}, In: Tensors{F32(Shape{1, 1, 4}, 1, 2, 3, 4), F32(Shape{1, 2, 2}, 1, 10, 100, 1000)}, Want: Tensors{F32(Shape{1, 1, 2}, 201, 4030)}},
		{Name: "multiplier", Op: linear.Conv{Depthwise: true}, In: Tensors{pixel, F32(Shape{1, 2, 2}, 1, 2, 3, 4)}, Want: Tensors{F32(Shape{1, 1, 4}, 1, 2, 30, 40)}},
		{
			Name: "fused", Op: linear.Conv{Activation: fusedRelu}, In: Tensors{x, w, F32(Shape{1}, -20), SignalOf(1, 2, 3)},
			Want: Tensors{SignalOf(0, 5, 17)},
		},
		{Name: "integers", Op: linear.Conv{}, In: Tensors{I32(Shape{1, 3, 1}, 1, 2, 3), I32(Shape{2, 1, 1}, 10, 1)}, Want: Tensors{I32(Shape{1, 2, 1}, 12, 23)}},
		{Name: "no images", Op: linear.Conv{}, In: Tensors{F32(Shape{0, 4, 1}), w}, Want: Tensors{F32(Shape{0, 3, 1})}},
		{Name: "no room", Op: linear.Conv{}, In: Tensors{SignalOf(1), w}, Want: Tensors{SignalOf()}},
		{Name: "only padding", Op: conv(linear.Window{Pads: Shape{1, 1}}), In: Tensors{SignalOf(), w}, Want: Tensors{SignalOf(0)}},
		AgainstFloat64(t, "Winograd", conv(same), Eighths(2, 9, 11, 48), Eighths(3, 3, 48, 40), Eighths(40), Eighths(2, 9, 11, 40)),
		AgainstFloat64(t, "depthwise", linear.Conv{Window: same, Groups: 20}, Eighths(2, 9, 11, 20), Eighths(5, 5, 1, 20)),
		AgainstFloat64(t, "images in much padding", conv(sparseTaps), Eighths(3, 1, 2), Eighths(2, 2, 2)),
		AgainstFloat64(t, "volume", conv(linear.Window{Pads: Shape{0, 1, 2, 1, 0, 1}, Strides: Shape{1, 2, 3}}), Eighths(2, 4, 5, 6, 3), Eighths(2, 3, 2, 3, 5)),
		{Name: "channels", Op: linear.Conv{Groups: 1}, In: Tensors{pixel, TapsOf(1)}, Err: "has 2 channels, but the filter takes 1"},
		{Name: "uneven groups", Op: linear.Conv{}, In: Tensors{pixel, TapsOf(1)}, Err: "do not divide into 2 groups"},
		{Name: "ranks", Op: linear.Conv{}, In: Tensors{x, Eighths(1, 1, 1, 1)}, Err: "rank"},
		{Name: "zero stride", Op: conv(linear.Window{Strides: Shape{0}}), In: Tensors{x, w}, Err: "strides [0] are out of range"},
		{Name: "large kernel", Op: linear.Conv{}, In: Tensors{SignalOf(1), TapsOf(1, 2, 3)}, Err: "does not fit"},
		{
			Name: "vast padding", Op: conv(linear.Window{Pads: Shape{0, 0, 1 << 30, 1 << 30}, Strides: Shape{1 << 30, 1 << 30}}),
			In: Tensors{Eighths(1, 1, 1, 1), Eighths(1, 1, 1, 1)}, Err: "with its padding",
		},
	})
}

func TestConvTranspose(t *testing.T) {
	x, w := SignalOf(1, 10), TapsOf(1, 2, 3)
	twice, same := linear.Window{Strides: Shape{2}}, linear.Window{Strides: Shape{2}, Padding: linear.PadSameUpper}
	Run(t, []Case{
		{Name: "plain", Op: linear.ConvTranspose{}, In: Tensors{x, w}, Want: Tensors{SignalOf(1, 12, 23, 30)}},
		{Name: "strided", Op: linear.ConvTranspose{Window: twice, OutputPadding: Shape{1}}, In: Tensors{x, w}, Want: Tensors{SignalOf(1, 2, 13, 20, 30, 0)}},
		{Name: "pads", Op: linear.ConvTranspose{Window: linear.Window{Pads: Shape{1, 2}}}, In: Tensors{x, w}, Want: Tensors{SignalOf(12)}},
		{Name: "same", Op: linear.ConvTranspose{Window: same}, In: Tensors{x, w}, Want: Tensors{SignalOf(1, 2, 13, 20)}},
		{Name: "output shape", Op: linear.ConvTranspose{Window: twice, OutputShape: Shape{4}}, In: Tensors{x, w}, Want: Tensors{SignalOf(2, 13, 20, 30)}},
		{Name: "given shape", Op: linear.ConvTranspose{Window: same}, In: Tensors{x, w, op.Absent, I32(Shape{3}, 1, 3, 1)}, Want: Tensors{SignalOf(2, 13, 20)}},
		{Name: "given length", Op: linear.ConvTranspose{Window: same}, In: Tensors{x, w, op.Absent, I32(Shape{1}, 3)}, Want: Tensors{SignalOf(2, 13, 20)}},
		{
			Name: "given channels first", Op: linear.ConvTranspose{Window: same, ShapeChannelsFirst: true},
			In: Tensors{x, w, op.Absent, I32(Shape{3}, 1, 1, 3)}, Want: Tensors{SignalOf(2, 13, 20)},
		},
		{Name: "fused", Op: linear.ConvTranspose{Activation: fusedRelu}, In: Tensors{x, w, F32(Shape{1}, -12)}, Want: Tensors{SignalOf(0, 0, 11, 18)}},
		{
			Name: "depthwise", Op: linear.ConvTranspose{Depthwise: true}, In: Tensors{F32(Shape{1, 1, 4}, 1, 10, 100, 1000), F32(Shape{1, 2, 2}, 1, 2, 3, 4)},
			Want: Tensors{F32(Shape{1, 1, 2}, 21, 4300)},
		},
		AgainstFloat64(t, "groups", linear.ConvTranspose{Groups: 2}, Eighths(2, 5, 6, 8), Eighths(3, 2, 3, 8), Eighths(6)),
		AgainstFloat64(t, "implied groups", linear.ConvTranspose{}, Eighths(1, 2, 8), Eighths(3, 3, 8), op.Absent, I32(Shape{3}, 1, 4, 6)),
		AgainstFloat64(t, "doubling", linear.ConvTranspose{Window: linear.Window{Strides: Shape{2, 2}, Pads: Shape{1, 1, 1, 1}}}, Eighths(1, 9, 9, 8), Eighths(4, 4, 5, 8)),
		{Name: "wrong shape", Op: linear.ConvTranspose{}, In: Tensors{x, w, op.Absent, I32(Shape{3}, 1, 9, 1)}, Err: "would not give"},
		{Name: "channels", Op: linear.ConvTranspose{}, In: Tensors{Eighths(1, 2, 2), w}, Err: "has 2 channels"},
		{Name: "all cropped", Op: linear.ConvTranspose{Window: linear.Window{Pads: Shape{3, 3}}}, In: Tensors{x, w}, Err: "larger than the result"},
	})
}

func TestConvFilterGradient(t *testing.T) {
	x, taps := SignalOf(1, 2, 3), I32(Shape{3}, 2, 1, 1)
	same := linear.Window{Padding: linear.PadSameUpper}
	Run(t, []Case{
		{Name: "valid", Op: linear.ConvFilterGradient{}, In: Tensors{x, taps, SignalOf(10, 1)}, Want: Tensors{TapsOf(12, 23)}},
		{Name: "same", Op: linear.ConvFilterGradient{Window: same}, In: Tensors{x, taps, SignalOf(100, 10, 1)}, Want: Tensors{TapsOf(123, 230)}},
		{Name: "no images", Op: linear.ConvFilterGradient{}, In: Tensors{F32(Shape{0, 3, 1}), taps, F32(Shape{0, 2, 1})}, Want: Tensors{TapsOf(0, 0)}},
		AgainstFloat64(t, "dense", linear.ConvFilterGradient{Window: same}, Eighths(3, 9, 9, 4), I32(Shape{4}, 3, 3, 4, 10), Eighths(3, 9, 9, 10)),
		AgainstFloat64(t, "depthwise", linear.ConvFilterGradient{Depthwise: true}, Eighths(3, 9, 9, 4), I32(Shape{4}, 3, 3, 4, 2), Eighths(3, 7, 7, 8)),
		AgainstFloat64(t, "images in much padding", linear.ConvFilterGradient{Window: sparseTaps}, Eighths(3, 1, 2), I32(Shape{3}, 2, 2, 2), Eighths(3, 1, 2)),
		{Name: "wrong gradient", Op: linear.ConvFilterGradient{}, In: Tensors{x, taps, x}, Err: "the convolution gives [1,2,1]"},
	})
}

func TestConvChain(t *testing.T) {
	same := linear.Window{Padding: linear.PadSameUpper}
	block := linear.ConvChain{Convs: []linear.Conv{{Activation: fusedRelu}, {Window: same, Depthwise: true}, {}}}
	inputs := func(x, residual *tensor.Tensor) Tensors {
		return Tensors{x, Eighths(1, 1, 48, 4), Eighths(4), residual, Eighths(1, 1, 4, 48), Eighths(48), Eighths(3, 3, 48, 1), op.Absent}
	}
	planar := linear.ConvChain{Convs: block.Convs, Planar: true}
	Run(t, []Case{
		AgainstFloat64(t, "planes in strips", planar, inputs(Eighths(2, 4, 70, 50), op.Absent)...),
		AgainstFloat64(t, "small planes", planar, inputs(Eighths(2, 4, 5, 6), op.Absent)...),
		AgainstFloat64(t, "in strips", block, inputs(Eighths(2, 70, 50, 4), Eighths(2, 70, 50, 4))...),
		AgainstFloat64(t, "residual that broadcasts", block, inputs(Eighths(1, 40, 50, 4), Eighths(50, 1))...),
		AgainstFloat64(t, "small", block, inputs(Eighths(2, 5, 5, 4), op.Absent)...),
		AgainstFloat64(t, "no images", block, inputs(Eighths(0, 5, 5, 4), op.Absent)...),
	})
}
