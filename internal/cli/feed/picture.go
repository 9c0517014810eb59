package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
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
	// The size is judged before decoding, and settled after it, since EXIF data may turn the picture.
	size, err := pictureSize(data, limits)
	if err == nil {
		_, err = c.settled(o, size, limits)
	}
	if err != nil {
		return nil, err
	}
	picture, err := decodeUpright(data)
	if err != nil {
		return nil, fmt.Errorf("cannot decode the picture: %w", err)
	}
	if c, err = c.settled(o, picture.Bounds().Size(), limits); err != nil {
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

// pictureSize reads a picture's header, and refuses one that is too large to decode.
func pictureSize(data []byte, limits limit.Limits) (image.Point, error) {
	const decodedPixelBytes = 8
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat) || err == nil && format != "png" && format != "jpeg":
		return image.Point{}, errors.New("this is not a PNG or JPEG picture, whatever its name says")
	case err != nil:
		return image.Point{}, fmt.Errorf("cannot decode the picture: %w", err)
	case config.Width == 0 || config.Height == 0:
		return image.Point{}, errors.New("the picture has no pixels")
	}
	if err := limits.CheckTensor(config.Width, config.Height*decodedPixelBytes); err != nil {
		return image.Point{}, fmt.Errorf("a picture of %dx%d pixels is %w", config.Width, config.Height, err)
	}
	return image.Pt(config.Width, config.Height), nil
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
