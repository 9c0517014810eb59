package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/tensor"
)

// PictureOptions say how a picture becomes a tensor. A sample from 0 to 255 becomes (sample*Scale - Mean) / Deviation.
type PictureOptions struct {
	// Scale is 1/255 for floats and 1 for integers if it is zero.
	Scale float64
	// Mean and Deviation have no value, one, or one for each channel.
	Mean, Deviation []float64
	BGR             bool
	// Width and Height are for the dimensions that the model leaves free. Zero keeps the picture's own.
	Width, Height int
	// Format is the layout where the input's shape does not tell.
	Format graph.Format
	// Guessed is told how a picture was read if the user left its range to the default.
	Guessed func(how string)
}

// canvas is what an input asks of a picture. A negative size is free.
type canvas struct {
	height, width, channels int
	planar                  bool
	// shape gives the tensor's dimensions.
	shape func(c canvas) []int
}

func isChannels(dim int) bool { return dim == 1 || dim == 3 || dim == 4 }

// looksLikePicture reports whether an input is more likely a picture than not.
func looksLikePicture(d graph.Desc) bool {
	return (d.DType.IsFloat() || d.DType == tensor.Uint8) &&
		(d.Rank() == 4 && (isChannels(d.Dim(1)) || isChannels(d.Dim(3))) || d.Rank() == 3 && (d.Dim(0) == 3 || d.Dim(2) == 3))
}

// canvasFor finds the axes of a picture in an input's shape.
func canvasFor(want graph.Desc, format graph.Format) (canvas, error) {
	dims := []int(want.Shape)
	if !want.Ranked {
		dims = []int{-1, -1, -1, -1}
	}
	single := len(dims) > 0 && (dims[0] < 0 || dims[0] == 1)
	switch {
	case len(dims) == 4 && single:
		if c, ok := withChannels(dims[1:], format, 1); ok {
			return c, nil
		}
	case len(dims) == 3 && single && dims[1] > 4 && dims[2] > 4:
		return canvas{height: dims[1], width: dims[2], channels: 1, shape: func(c canvas) []int { return []int{1, c.height, c.width} }}, nil
	case len(dims) == 3:
		if c, ok := withChannels(dims, format); ok {
			return c, nil
		}
	case len(dims) == 2 && single && dims[1] > 0:
		if side := int(math.Sqrt(float64(dims[1]))); side*side == dims[1] {
			return canvas{height: side, width: side, channels: 1, shape: func(canvas) []int { return []int{1, dims[1]} }}, nil
		}
	case len(dims) == 2:
		return canvas{height: dims[0], width: dims[1], channels: 1, shape: func(c canvas) []int { return []int{c.height, c.width} }}, nil
	}
	return canvas{}, fmt.Errorf("the model takes %s, which is not the shape of one picture; give a .npy file", want)
}

// withChannels reads three dimensions as HWC or CHW.
func withChannels(dims []int, format graph.Format, batch ...int) (canvas, bool) {
	first, last := isChannels(dims[0]), isChannels(dims[2])
	if !first && !last {
		first, last = dims[0] < 0, dims[2] < 0
	}
	if first && (!last || format == graph.NCHW) {
		return canvas{channels: dims[0], height: dims[1], width: dims[2], planar: true, shape: func(c canvas) []int {
			return append(batch, c.channels, c.height, c.width)
		}}, true
	}
	return canvas{height: dims[0], width: dims[1], channels: dims[2], shape: func(c canvas) []int {
		return append(batch, c.height, c.width, c.channels)
	}}, last
}

// settle fills in the free sizes: from the options, else from the picture, keeping its proportions.
func (c *canvas) settle(o PictureOptions, own image.Point) error {
	if o.Width > 0 {
		if c.width >= 0 && c.width != o.Width || c.height >= 0 && c.height != o.Height {
			return fmt.Errorf("the model fixes the picture's size, and not at %dx%d", o.Width, o.Height)
		}
		c.width, c.height = o.Width, o.Height
	}
	scaled := func(size, by, over int) int { return max(1, int(math.Round(float64(size)*float64(by)/float64(over)))) }
	switch {
	case c.width < 0 && c.height < 0:
		c.width, c.height = own.X, own.Y
	case c.width < 0:
		c.width = scaled(own.X, c.height, own.Y)
	case c.height < 0:
		c.height = scaled(own.Y, c.width, own.X)
	}
	if c.channels < 0 {
		c.channels = 3
	}
	if c.width == 0 || c.height == 0 {
		return errors.New("the picture would have no pixels")
	}
	return nil
}

func (o PictureOptions) read(file string, want graph.Desc, limits limit.Limits) (*tensor.Tensor, error) {
	data, err := readFile(file, limits)
	if err != nil {
		return nil, err
	}
	if want.DType == tensor.String { // the model decodes it
		return tensor.Wrap([]string{string(data)}, slices.Repeat([]int{1}, len(want.Shape))...)
	}
	dtype := cmp.Or(want.DType, tensor.Float32)
	if !dtype.IsFloat() && !dtype.IsInteger() {
		return nil, fmt.Errorf("the model takes %s, which a picture cannot give", want)
	}
	c, err := canvasFor(want, o.Format)
	if err != nil {
		return nil, err
	}
	picture, err := decodePicture(data, limits)
	if err != nil {
		return nil, err
	}
	if err := c.settle(o, picture.Rect.Size()); err != nil {
		return nil, err
	}
	count, err := tensor.Shape(c.shape(c)).Count()
	if err := cmp.Or(err, limits.CheckTensor(count, tensor.Float64.Size())); err != nil {
		return nil, err
	}
	samples, err := o.samples(c.draw(picture), c, dtype)
	if err != nil {
		return nil, err
	}
	t, err := tensor.Wrap(samples, c.shape(c)...)
	if err == nil {
		t, err = convertWithin(t, dtype)
	}
	if err == nil && o.Scale == 0 && dtype.IsFloat() && o.Guessed != nil {
		o.Guessed(fmt.Sprintf("%s is read as %s, with its samples divided by 255; --scale 1 keeps them from 0 to 255", file, t))
	}
	return t, err
}

// decodePicture returns a picture upright, as its EXIF data says.
func decodePicture(data []byte, limits limit.Limits) (*image.NRGBA, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) || err == nil && format != "png" && format != "jpeg" {
		return nil, errors.New("this is not a PNG or JPEG picture, whatever its name says")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode the picture: %w", err)
	}
	const decodedPixelBytes = 8
	if err := limits.CheckTensor(config.Width*config.Height, decodedPixelBytes); err != nil {
		return nil, fmt.Errorf("a picture of %dx%d pixels is %w", config.Width, config.Height, err)
	}
	picture, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, fmt.Errorf("cannot decode the picture: %w", err)
	}
	if picture.Bounds().Empty() {
		return nil, errors.New("the picture has no pixels")
	}
	return imaging.Clone(picture), nil
}

// draw gives the picture the canvas's size and colours. Transparency is dropped unless there is a channel for it.
func (c canvas) draw(picture *image.NRGBA) *image.NRGBA {
	for i := 3; c.channels < 4 && i < len(picture.Pix); i += 4 {
		picture.Pix[i] = math.MaxUint8
	}
	if c.channels == 1 {
		picture = imaging.Grayscale(picture)
	}
	return imaging.Resize(picture, c.width, c.height, imaging.Linear)
}

// samples returns the picture's normalised samples in the canvas's order.
func (o PictureOptions) samples(picture *image.NRGBA, c canvas, dtype tensor.DType) ([]float64, error) {
	scale := cmp.Or(o.Scale, 1)
	if o.Scale == 0 && dtype.IsFloat() {
		scale = 1.0 / math.MaxUint8
	}
	means, meanErr := perChannel("--mean", o.Mean, 0, c.channels)
	deviations, deviationErr := perChannel("--std", o.Deviation, 1, c.channels)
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
	return samples, nil
}

func perChannel(flag string, values []float64, otherwise float64, channels int) ([]float64, error) {
	switch len(values) {
	case 0:
		return slices.Repeat([]float64{otherwise}, channels), nil
	case 1:
		return slices.Repeat(values, channels), nil
	case channels:
		return values, nil
	default:
		return nil, fmt.Errorf("%s has %d values, but the input's channels number %d", flag, len(values), channels)
	}
}
