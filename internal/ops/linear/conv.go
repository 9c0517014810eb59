package linear

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Conv convolves x, [batch, spatial..., in], by a filter, [kernel..., in/groups, out], in one to three dimensions.
// Inputs: x, filter, and optionally a bias and a residual (see BiasInput).
type Conv struct {
	Window
	Groups int // or zero, for as many as the shapes imply
	// Depthwise says that the filter is TensorFlow's [kernel..., in, multiplier]. Its elements are in the
	// same order as those of the usual [kernel..., 1, in*multiplier].
	Depthwise  bool
	Activation kernels.Activation
}

func (Conv) Spec() graph.Spec {
	return graph.Spec{Name: "Conv", Inputs: 2, Optional: 2, Outputs: 1, Widen: true}
}

// filterChannels returns the input channels of each group, and the output channels.
func filterChannels(filter tensor.Shape, depthwise bool) (in, out int) {
	in, out = filter[len(filter)-2], filter[len(filter)-1]
	switch {
	case !depthwise:
		return in, out
	case in < 0 || out < 0:
		return 1, -1
	default:
		return 1, in * out
	}
}

func checkConvRanks(w *Window, image, filter tensor.Shape) error {
	if len(image) < 3 || len(image) > 5 {
		return fmt.Errorf("the image has rank %d, want 3 to 5", len(image))
	}
	if len(filter) != len(image) {
		return fmt.Errorf("the filter has rank %d and the image %d", len(filter), len(image))
	}
	return w.Check(len(image) - 2)
}

// Geometry lays the filter over an image. The image's spatial dimensions may be unknown, and so then are the output's.
func (o *Conv) Geometry(image, filter tensor.Shape) (s kernels.ConvShape, err error) {
	if err := checkConvRanks(&o.Window, image, filter); err != nil {
		return s, err
	}
	spatial := len(image) - 2
	in, out := filterChannels(filter, o.Depthwise)
	s = kernels.ConvShape{Batch: image[0], In: image[spatial+1], Out: out, Axes: [3]kernels.ConvAxis{kernels.UnitAxis, kernels.UnitAxis}}
	if in <= 0 || filter[:spatial].Len() <= 0 {
		return s, errors.New("the filter is empty")
	}
	s.Groups = s.In / in
	if s.Groups <= 0 || s.In%in != 0 || o.Groups > 0 && s.Groups != o.Groups || o.Depthwise && s.In != filter[spatial] {
		return s, kit.Misfit("the image has %d channels, but the filter takes %d", s.In, filter[spatial]*max(o.Groups, 1))
	}
	if out%s.Groups != 0 {
		return s, fmt.Errorf("%d output channels do not divide into %d groups", out, s.Groups)
	}
	for i := range spatial {
		axis := o.Slide(i, max(image[1+i], 0), filter[i])
		if image[1+i] < 0 {
			axis.Output = 0
		} else if axis.Output < 0 {
			return s, kit.Misfit("a kernel of size %d does not fit an axis of size %d", filter[i], image[1+i])
		}
		s.Axes[3-spatial+i] = axis
	}
	return s, checkPaddedSize(&s)
}

// checkPaddedSize bounds the padded copy that the kernels may make of an image. Vast pads and strides could
// otherwise ask for any amount of memory between a tiny input and a tiny output.
func checkPaddedSize(s *kernels.ConvShape) error {
	const alwaysAllowed, mostGrowth = 1 << 26, 16
	input, output := float64(max(s.In, s.Out)), float64(max(s.In, s.Out))
	for _, axis := range s.Axes {
		input, output = input*float64(axis.Input), output*float64(axis.Output)
	}
	if size := s.PaddedSize(); size > alwaysAllowed && size > mostGrowth*max(input, output) {
		return fmt.Errorf("with its padding, an image would have %.3g elements, over %d times its own or the result's", size, mostGrowth)
	}
	return nil
}

// ConvOutputShape appends the shape of a convolution's output.
func ConvOutputShape(to []int, s *kernels.ConvShape, rank int) tensor.Shape {
	to = append(to, s.Batch)
	for i := 5 - rank; i < len(s.Axes); i++ {
		to = append(to, s.Axes[i].Output)
	}
	return append(to, s.Out)
}

func (o Conv) Infer(in []graph.Desc) []graph.Desc {
	rank := max(in[0].Rank(), in[1].Rank())
	shape, filter := kit.DimsOf(in[0], rank), kit.DimsOf(in[1], rank)
	if checkConvRanks(&o.Window, shape, filter) != nil {
		return kit.OnlyType(in[0].DType)
	}
	for i, kernel := range filter[:rank-2] {
		if shape[1+i] >= 0 && kernel > 0 {
			shape[1+i] = max(o.Slide(i, shape[1+i], kernel).Output, -1)
		} else {
			shape[1+i] = -1
		}
	}
	_, shape[rank-1] = filterChannels(filter, o.Depthwise)
	return inferAddends(graph.Describe(in[0].DType, shape...), in[BiasInput:])
}

// convCost counts a multiplication and an addition for each weight at each pixel of the smaller image.
func convCost(filter, image graph.Desc) float64 {
	return 2 * op.Elements(filter) * op.Elements(image) / float64(max(image.Dim(-1), 1))
}

func (Conv) Cost(in, out []graph.Desc) float64 { return convCost(in[1], out[0]) }

// KnownGeometry is Geometry before the run. If nothing tells the number of groups, it guesses one.
func (o *Conv) KnownGeometry(x graph.Desc, filter tensor.Shape) (s kernels.ConvShape, guessed bool, err error) {
	if len(filter) < 3 {
		return s, false, errors.New("the filter has too few dimensions")
	}
	image := kit.DimsOf(x, len(filter))
	switch channels := &image[len(image)-1]; {
	case o.Groups > 0 && !o.Depthwise:
		*channels = o.Groups * filter[len(filter)-2]
	case o.Depthwise || *channels < 0:
		*channels = filter[len(filter)-2]
	}
	s, err = o.Geometry(image, filter)
	return s, o.Groups == 0 && !o.Depthwise && x.Dim(-1) < 0, err
}

func (o Conv) Prepare(in []graph.Desc) (op.Kernel, []int) {
	weights := ConstantWeights(in[1])
	s, guessed, err := o.KnownGeometry(in[0], in[1].Shape)
	if weights == nil || err != nil || !WorthKeepingPacked(len(weights), s.FilterColumns()) {
		return nil, nil
	}
	kernel := &packedConv{o, kernels.PackConvFilter(weights, &s), s.Groups}
	if guessed {
		return kernel, nil
	}
	return kernel, []int{1}
}

type packedConv struct {
	Conv
	filter *kernels.ConvFilter
	groups int
}

func (k *packedConv) Run(c *op.Call) error { return k.run(c, k.filter, k.groups) }

func (o Conv) Run(c *op.Call) error { return o.run(c, nil, 0) }

var convLauncher kit.Launcher[kernels.Conv, *kernels.Conv]

// run uses a filter that was packed for some number of groups, if that is the number.
func (o *Conv) run(c *op.Call, filter *kernels.ConvFilter, groups int) error {
	x, w := c.In(0), c.In(1)
	s, err := o.Geometry(x.Shape(), w.Shape())
	if err != nil {
		return err
	}
	var room kit.Dims
	e := epilogue{bias: c.In(BiasInput), residual: c.In(ResidualInput), activation: o.Activation}
	y := e.output(c, ConvOutputShape(room[:0], &s, x.Rank()))
	if x.DType() != tensor.Float32 && filter == nil {
		convolvePlainlyFor(x.DType())(c, s, y)
	} else if y.Len() > 0 {
		if groups != s.Groups {
			CheckPacking(c, w.Len(), s.FilterColumns())
			filter = kernels.BorrowConvFilter(op.Values[float32](w), &s)
			defer filter.Release()
		}
		convLauncher.Run(c, &kernels.Conv{
			ConvShape: s, X: op.Values[float32](x), Y: op.Values[float32](y), Filter: filter, Epilogue: e.fused(),
		})
	}
	e.finish(c, y)
	return nil
}

var convolvePlainlyFor = kit.ByNumberType(
	convolvePlainly[float32], convolvePlainly[float64],
	convolvePlainly[int8], convolvePlainly[int16], convolvePlainly[int32], convolvePlainly[int64],
	convolvePlainly[uint8], convolvePlainly[uint16], convolvePlainly[uint32], convolvePlainly[uint64],
)

func convolvePlainly[T kit.Number](c *op.Call, s kernels.ConvShape, y *tensor.Tensor) {
	kit.ClearTensor(c, y)
	if y.Len() > 0 {
		p := kit.NewPoller(c)
		kernels.PlainConv(op.Values[T](y), op.Values[T](c.In(0)), op.Values[T](c.In(1)), &s, p.Spend)
	}
}
