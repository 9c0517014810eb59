package feed

import (
	"cmp"
	"errors"
	"fmt"
	"image"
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

// settled fills in the free sizes: from the options, else from the picture, keeping its proportions.
func (c canvas) settled(o PictureOptions, own image.Point, limits limit.Limits) (canvas, error) {
	if o.Width > 0 {
		if c.width >= 0 && c.width != o.Width || c.height >= 0 && c.height != o.Height {
			return c, fmt.Errorf("the model fixes the picture's size, and not at %dx%d", o.Width, o.Height)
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
		return c, errors.New("the picture would have no pixels")
	}
	return c, c.check(own, limits)
}

// draw gives the picture the canvas's size and colours, in place where it can. Transparency is dropped unless there is a channel for it.
func (c canvas) draw(picture *image.NRGBA) *image.NRGBA {
	for i := 3; c.channels < 4 && i < len(picture.Pix); i += 4 {
		picture.Pix[i] = math.MaxUint8
	}
	if c.channels == 1 {
		makeGrey(picture)
	}
	return resize(picture, c.width, c.height)
}

// check refuses a canvas, or a picture to draw on it, that would take too much memory.
func (c canvas) check(own image.Point, limits limit.Limits) error {
	count, err := tensor.Shape(c.shape(c)).Count()
	if err := cmp.Or(err, limits.CheckTensor(count, tensor.Float64.Size())); err != nil {
		return fmt.Errorf("resized to %dx%d pixels, it is %w", c.width, c.height, err)
	}
	// Resizing goes through a picture of the new width and the old height, and has two weights for each old row or column.
	const pixelBytes, weightBytes = 4, 32
	if err := cmp.Or(limits.CheckTensor(own.Y, c.width*pixelBytes), limits.CheckTensor(max(own.X, own.Y), weightBytes)); err != nil {
		return fmt.Errorf("resizing a picture of %dx%d pixels is %w", own.X, own.Y, err)
	}
	return nil
}
