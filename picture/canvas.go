package picture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

// canvas is what an input asks of a picture. A negative size is free.
type canvas struct {
	height, width, channels int
	planar                  bool
	// shape gives the tensor's dimensions.
	shape func(c canvas) []int
}

func isChannels(dim int) bool { return dim == 1 || dim == 3 || dim == 4 }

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
	return canvas{}, fmt.Errorf("the model takes %s, which is not the shape of one picture", want)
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

// settled fills in the free sizes: from the options, else from the picture, keeping its proportions.
func (c canvas) settled(o Options, own image.Point, limits limit.Limits) (canvas, error) {
	if o.Width < 0 || o.Height < 0 {
		return c, fmt.Errorf("a picture cannot have %dx%d pixels", o.Width, o.Height)
	}
	if o.Width > 0 && c.width >= 0 && c.width != o.Width || o.Height > 0 && c.height >= 0 && c.height != o.Height {
		return c, fmt.Errorf("the model fixes the picture's size, and not at %dx%d", o.Width, o.Height)
	}
	c.width, c.height = cmp.Or(o.Width, c.width), cmp.Or(o.Height, c.height)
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
		return c, errors.New("the picture would have no pixels")
	}
	count, err := tensor.Shape(c.shape(c)).Count()
	if err := cmp.Or(err, limits.CheckTensor(count, tensor.Float64.Size())); err != nil {
		return c, fmt.Errorf("resized to %dx%d pixels, it is %w", c.width, c.height, err)
	}
	return c, nil
}

// draw resizes a picture to a place on the canvas, and fills the rest. It may change the picture.
func (c canvas) draw(picture *image.NRGBA, place image.Rectangle, fill color.Color) *image.NRGBA {
	c.recolour(picture)
	resized, bounds := resize(picture, place.Dx(), place.Dy()), image.Rect(0, 0, c.width, c.height)
	if place == bounds {
		return resized
	}
	bars := image.NewNRGBA(image.Rect(0, 0, 1, 1))
	bars.Set(0, 0, cmp.Or[color.Color](fill, color.Gray{Y: 114}))
	c.recolour(bars)
	drawn := &image.NRGBA{Pix: bytes.Repeat(bars.Pix, c.width*c.height), Stride: 4 * c.width, Rect: bounds}
	shown := place.Intersect(bounds)
	for y := shown.Min.Y; y < shown.Max.Y; y++ {
		copy(drawn.Pix[drawn.PixOffset(shown.Min.X, y):][:4*shown.Dx()], resized.Pix[resized.PixOffset(shown.Min.X-place.Min.X, y-place.Min.Y):])
	}
	return drawn
}

// recolour drops transparency unless there is a channel for it, and colour if there is only one.
func (c canvas) recolour(picture *image.NRGBA) {
	for i := 3; c.channels < 4 && i < len(picture.Pix); i += 4 {
		picture.Pix[i] = math.MaxUint8
	}
	if c.channels == 1 {
		makeGrey(picture)
	}
}
