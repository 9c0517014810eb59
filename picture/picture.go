// Package picture turns pictures into the tensors that vision models take, as the gerun command does.
package picture

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

// Options say how a picture becomes a tensor. A sample from 0 to 255 becomes (sample*Scale - Mean) / Std.
// The zero value stretches the picture, and gives floats from 0 to 1.
type Options struct {
	// Scale is 1/255 for floats and 1 for integers if it is zero.
	Scale float64
	// Mean and Std have no value, one, or one for each channel in the tensor's order.
	Mean, Std []float64
	// BGR orders the channels blue, green, red, as OpenCV does.
	BGR bool

	// Width and Height are for the dimensions that the input leaves free. Zero follows the picture's own size or proportions.
	Width, Height int
	// Fit says what becomes of a picture whose proportions are not the input's.
	Fit Fit
	// CropShare is how much of the largest centre that fits is kept by Crop, along each side. Zero stands for 1.
	// Resizing to 256 and cropping to 224 is 0.875.
	CropShare float64
	// Fill is the colour of Letterbox's bars. Nil stands for the grey of 114 that YOLO models are trained with.
	Fill color.Color

	// Format is the layout where the input's shape does not tell. Pass the model's Format.
	Format graph.Format
	// MaxBytes bounds the tensor and each step on the way to it. Zero stands for the default of 2 GiB.
	MaxBytes int64
}

// Prepare returns a picture as a tensor for an input, and where in that tensor the picture lies. It does not change the picture.
//
// The input may be [N,H,W,C], [N,C,H,W], [H,W,C] or [C,H,W] with 1, 3 or 4 channels, or for grey [N,H,W], [H,W] or [N,H*W].
// N becomes 1. Transparency is dropped unless there are four channels.
func Prepare(picture image.Image, input graph.Desc, o Options) (*tensor.Tensor, Placement, error) {
	dtype, limits := cmp.Or(input.DType, tensor.Float32), limit.Limits{TensorBytes: o.MaxBytes}.OrDefault()
	if !dtype.IsFloat() && !dtype.IsInteger() {
		return nil, Placement{}, fmt.Errorf("the model takes %s, which a picture cannot give", input)
	}
	if picture.Bounds().Empty() {
		return nil, Placement{}, errNoPixels
	}
	c, err := canvasFor(input, o.Format)
	if err == nil {
		c, err = c.settled(o, picture.Bounds().Size(), limits)
	}
	if err != nil {
		return nil, Placement{}, err
	}
	placement, err := o.place(picture.Bounds(), image.Pt(c.width, c.height), limits)
	if err != nil {
		return nil, Placement{}, err
	}
	t, err := o.normalise(c.draw(toNRGBA(picture), placement.Tensor, o.Fill), c, dtype)
	return t, placement, err
}

// normalise returns the picture's samples in the canvas's order.
func (o Options) normalise(picture *image.NRGBA, c canvas, dtype tensor.DType) (*tensor.Tensor, error) {
	scale := cmp.Or(o.Scale, 1)
	if o.Scale == 0 && dtype.IsFloat() {
		scale = 1.0 / math.MaxUint8
	}
	means, meanErr := perChannel("mean", o.Mean, 0, c.channels)
	deviations, deviationErr := perChannel("std", o.Std, 1, c.channels)
	if err := cmp.Or(meanErr, deviationErr); err != nil {
		return nil, err
	}
	pixels := c.height * c.width
	samples := make([]float64, pixels*c.channels)
	for channel := range c.channels {
		from, at, stride := channel, channel, c.channels
		if o.BGR && channel < 3 {
			from = 2 - channel
		}
		if c.planar {
			at, stride = channel*pixels, 1
		}
		for pixel := range pixels {
			sample := (float64(picture.Pix[4*pixel+from])*scale - means[channel]) / deviations[channel]
			if dtype.IsInteger() {
				sample = math.Round(sample)
			}
			samples[at+pixel*stride] = sample
		}
	}
	if err := cmp.Or(checkFits(slices.Min(samples), dtype), checkFits(slices.Max(samples), dtype)); err != nil {
		return nil, err
	}
	t, err := tensor.Wrap(samples, c.shape(c)...)
	if err != nil {
		return nil, err
	}
	return t.Convert(dtype)
}

// checkFits refuses a sample that would wrap around, or be no finite number.
func checkFits(sample float64, dtype tensor.DType) error {
	t, err := tensor.Scalar(sample).Convert(dtype)
	if err == nil {
		t, err = t.Convert(tensor.Float64)
	}
	if err != nil {
		return err
	}
	back, err := tensor.Data[float64](t)
	if err == nil && (math.IsInf(back[0], 0) || math.IsNaN(back[0]) || dtype.IsInteger() && back[0] != sample) {
		return fmt.Errorf("the value %.15g does not fit the model's type, %s", sample, dtype)
	}
	return err
}

func perChannel(option string, values []float64, otherwise float64, channels int) ([]float64, error) {
	switch len(values) {
	case 0:
		return slices.Repeat([]float64{otherwise}, channels), nil
	case 1:
		return slices.Repeat(values, channels), nil
	case channels:
		return values, nil
	default:
		return nil, fmt.Errorf("the %s has %d values, but the input's channels number %d", option, len(values), channels)
	}
}
