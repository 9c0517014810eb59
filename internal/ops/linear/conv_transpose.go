package linear

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ConvTranspose runs a Conv backwards, which also gives the gradient of its input. The filter is that Conv's:
// [kernel..., out/groups, in], where x is [batch, spatial..., in].
//
// Inputs: x, filter, and optionally a bias and the result's shape. With that shape, whole or just its spatial
// dimensions, padding is what the Conv would use on it, as in TensorFlow. Without it, the fields decide as in ONNX.
type ConvTranspose struct {
	Window
	Groups        int  // or zero, for as many as the result's shape implies, or else one
	Depthwise     bool // as in Conv
	OutputPadding []int
	OutputShape   []int // spatial dimensions, which then decide the pads
	Activation    kernels.Activation

	ShapeChannelsFirst bool // the result's shape, when given whole, lists its channels second
}

const convTransposeShapeInput = 3

func (ConvTranspose) Spec() graph.Spec {
	return graph.Spec{Name: "ConvTranspose", Inputs: 2, Optional: 2, Outputs: 1, Widen: true}
}

func (o *ConvTranspose) check(image, filter tensor.Shape) error {
	if err := checkConvRanks(&o.Window, image, filter); err != nil {
		return err
	}
	if err := CheckPerAxis("output paddings", o.OutputPadding, len(image)-2, 0); err != nil {
		return err
	}
	return CheckPerAxis("output dimensions", o.OutputShape, len(image)-2, 0)
}

// spread gives the axis that the fields imply, as that of the Conv: its Input is the result's size.
func (o *ConvTranspose) spread(i, size, kernel int) kernels.ConvAxis {
	a := kernels.ConvAxis{Output: size, Kernel: kernel, Stride: kit.PerAxis(o.Strides, i, 1), Dilation: kit.PerAxis(o.Dilations, i, 1)}
	full := (size-1)*a.Stride + (kernel-1)*a.Dilation + 1 + kit.PerAxis(o.OutputPadding, i, 0)
	if len(o.OutputShape) == 0 && o.Padding == PadExplicit {
		a.Pad = kit.PerAxis(o.Pads, i, 0)
		a.Input = full - a.Pad - kit.PerAxis(o.Pads, len(o.Pads)/2+i, 0)
		return a
	}
	a.Input = kit.PerAxis(o.OutputShape, i, size*a.Stride)
	total := max(full-a.Input, 0)
	a.Pad = total - total/2
	if o.Padding == PadSameUpper {
		a.Pad = total / 2
	}
	return a
}

// channels returns the result's channels, unless its given shape says otherwise.
func (o *ConvTranspose) channels(filter tensor.Shape) int {
	if o.Depthwise {
		return filter[len(filter)-2]
	}
	return max(filter[len(filter)-2]*max(o.Groups, 1), -1)
}

// channelsLast reorders a given shape in place.
func (o *ConvTranspose) channelsLast(shape []int, rank int) []int {
	if o.ShapeChannelsFirst && len(shape) == rank {
		channels := shape[1]
		copy(shape[1:], shape[2:])
		shape[rank-1] = channels
	}
	return shape
}

// geometry returns the Conv that this op reverses.
func (o *ConvTranspose) geometry(image, filter tensor.Shape, given *tensor.Tensor) (s kernels.ConvShape, err error) {
	if err := o.check(image, filter); err != nil {
		return s, err
	}
	spatial := len(image) - 2
	if given != nil {
		var room, other kit.Dims
		result := o.channelsLast(kit.AppendInts(room[:0], given), len(image))
		if len(result) == spatial {
			result = append(slices.Insert(result, 0, image[0]), o.channels(filter))
		}
		if slices.ContainsFunc(result, func(dim int) bool { return dim < 0 }) {
			return s, fmt.Errorf("%s is not a shape", given.Sample(8))
		}
		forward := Conv{Window: o.Window, Groups: o.Groups, Depthwise: o.Depthwise}
		s, err = forward.Geometry(result, filter)
		if err == nil && !ConvOutputShape(other[:0], &s, len(image)).Equal(image) {
			err = fmt.Errorf("convolving an image of shape %s would not give the shape %s", given.Sample(8), image)
		}
		return s, err
	}
	in, out := filterChannels(filter, o.Depthwise)
	if filter.Len() == 0 {
		return s, errors.New("the filter is empty")
	}
	s = kernels.ConvShape{Batch: image[0], In: o.channels(filter), Out: out, Axes: [3]kernels.ConvAxis{kernels.UnitAxis, kernels.UnitAxis}}
	s.Groups = s.In / in
	if image[spatial+1] != out || out%s.Groups != 0 {
		return s, kit.Misfit("the image has %d channels, but the filter takes %d in %d groups", image[spatial+1], out, s.Groups)
	}
	for i := range spatial {
		s.Axes[3-spatial+i] = o.spread(i, image[1+i], filter[i])
		if s.Axes[3-spatial+i].Input < 0 {
			return s, fmt.Errorf("pads %v are larger than the result", o.Pads)
		}
	}
	return s, checkPaddedSize(&s)
}

func (o ConvTranspose) Infer(in []graph.Desc) []graph.Desc {
	rank := max(in[0].Rank(), in[1].Rank())
	shape, filter := kit.DimsOf(in[0], rank), kit.DimsOf(in[1], rank)
	if o.check(shape, filter) != nil {
		return kit.OnlyType(in[0].DType)
	}
	shaped := kit.IsGiven(in, convTransposeShapeInput)
	for i, kernel := range filter[:rank-2] {
		if !shaped && shape[1+i] >= 0 && kernel > 0 {
			shape[1+i] = max(o.spread(i, shape[1+i], kernel).Input, -1)
		} else {
			shape[1+i] = -1
		}
	}
	shape[rank-1] = o.channels(filter)
	if shaped {
		switch given, _ := kit.KnownInts(in[convTransposeShapeInput]); {
		case len(given) == rank:
			shape = o.channelsLast(given, rank)
		case len(given) == rank-2:
			copy(shape[1:], given)
		case o.Groups == 0 && !o.Depthwise:
			shape[rank-1] = -1
		}
	}
	return inferAddends(graph.Describe(in[0].DType, shape...), in[BiasInput:min(len(in), BiasInput+1)])
}

func (ConvTranspose) Cost(in, _ []graph.Desc) float64 { return convCost(in[1], in[0]) }

func (o ConvTranspose) Prepare(in []graph.Desc) (op.Kernel, []int) {
	weights, filter := ConstantWeights(in[1]), in[1].Shape
	if weights == nil || o.check(filter, filter) != nil {
		return nil, nil
	}
	// The filter's packing is that of a run on one pixel.
	spatial := len(filter) - 2
	pixel := slices.Repeat([]int{1}, len(filter))
	_, pixel[spatial+1] = filterChannels(filter, o.Depthwise)
	unpadded := ConvTranspose{Window: Window{Strides: o.Strides, Dilations: o.Dilations}, Groups: o.Groups, Depthwise: o.Depthwise}
	s, err := unpadded.geometry(pixel, filter, nil)
	if err != nil || plainIsFaster(&s) || !WorthKeepingPacked(len(weights), s.In/s.Groups) {
		return nil, nil
	}
	kernel := &packedConvTranspose{o, kernels.PackTransposedFilter(weights, &s), s.Groups}
	if o.Groups == 0 && !o.Depthwise && len(in) > convTransposeShapeInput {
		return kernel, nil // one group was a guess
	}
	return kernel, []int{1}
}

// plainIsFaster reports whether the groups are too narrow for a product each.
func plainIsFaster(s *kernels.ConvShape) bool { return s.Groups > 1 && s.Groups == s.In }

type packedConvTranspose struct {
	ConvTranspose
	filter *kernels.TransposedFilter
	groups int
}

func (k *packedConvTranspose) Run(c *op.Call) error { return k.run(c, k.filter, k.groups) }

func (o ConvTranspose) Run(c *op.Call) error { return o.run(c, nil, 0) }

var convTransposeLauncher kit.Launcher[kernels.ConvTranspose, *kernels.ConvTranspose]

func (o *ConvTranspose) run(c *op.Call, filter *kernels.TransposedFilter, groups int) error {
	x, w := c.In(0), c.In(1)
	s, err := o.geometry(x.Shape(), w.Shape(), c.In(convTransposeShapeInput))
	if err != nil {
		return err
	}
	var room kit.Dims
	shape := append(room[:0], s.Batch)
	for _, axis := range s.Axes[5-x.Rank():] {
		shape = append(shape, axis.Input)
	}
	plain := groups != s.Groups && (x.DType() != tensor.Float32 || s.Out == 0 || plainIsFaster(&s))
	e := epilogue{bias: c.In(BiasInput), activation: o.Activation, apart: plain}
	y := e.output(c, append(shape, s.In))
	if plain {
		convTransposePlainlyFor(x.DType())(c, s, y)
	} else if y.Len() > 0 {
		if groups != s.Groups {
			CheckPacking(c, w.Len(), s.In/s.Groups)
			filter = kernels.PackTransposedFilter(op.Values[float32](w), &s)
		}
		convTransposeLauncher.Run(c, &kernels.ConvTranspose{
			ConvShape: s, X: op.Values[float32](y), Y: op.Values[float32](x), Filter: filter, Epilogue: e.fused(),
		})
	}
	e.finish(c, y)
	return nil
}

var convTransposePlainlyFor = kit.ByNumberType(
	convTransposePlainly[float32], convTransposePlainly[float64],
	convTransposePlainly[int8], convTransposePlainly[int16], convTransposePlainly[int32], convTransposePlainly[int64],
	convTransposePlainly[uint8], convTransposePlainly[uint16], convTransposePlainly[uint32], convTransposePlainly[uint64],
)

func convTransposePlainly[T kit.Number](c *op.Call, s kernels.ConvShape, y *tensor.Tensor) {
	kit.ClearTensor(c, y)
	if y.Len() > 0 && c.In(0).Len() > 0 {
		p := kit.NewPoller(c)
		kernels.PlainConvTranspose(op.Values[T](y), op.Values[T](c.In(0)), op.Values[T](c.In(1)), &s, p.Spend)
	}
}
