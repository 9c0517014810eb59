package vision

import (
	"cmp"
	"fmt"
	"image/color"
	"image/jpeg"
	"math"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/decode"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// DecodeImage turns a PNG, JPEG, GIF or BMP file into a tensor [height, width, channels]. Input: the file.
// JPEG decoders may round differently, so its samples can be a few levels from those of another.
type DecodeImage struct {
	Channels int          // 1 to 4, or 0 for those of the file
	DType    tensor.DType // uint8, uint16, or float32 between 0 and 1
	Frames   bool         // a GIF gives all its frames in RGB, along a new first axis, and not only its first
}

func (DecodeImage) Spec() graph.Spec { return graph.Spec{Name: "DecodeImage", Inputs: 1, Outputs: 1} }

func (o DecodeImage) Infer([]graph.Desc) []graph.Desc {
	if o.Frames {
		return kit.OnlyType(o.DType)
	}
	return kit.One(graph.Describe(o.DType, -1, -1, cmp.Or(o.Channels, -1)))
}

func (o DecodeImage) Run(c *op.Call) error {
	if o.Channels < 0 || o.Channels > 4 {
		return fmt.Errorf("an image has 1 to 4 channels, not %d", o.Channels)
	}
	if o.Frames && decode.IsGIF(op.Value[string](c.In(0))) {
		return o.animation(c)
	}
	p := kit.NewPoller(c)
	picture, err := decode.Image(op.Value[string](c.In(0)), p.Poll, func(height, width int) error {
		const largestPixel = 8 // what the decoder itself may need
		count, err := tensor.Shape{height, width}.Count()
		return cmp.Or(err, kit.EnvOf(c).Limits.CheckTensor(count, largestPixel))
	})
	if err != nil {
		return err
	}
	channels := cmp.Or(o.Channels, picture.Channels)
	y, width := c.Output(0, o.DType, picture.Height, picture.Width, channels), picture.Width*channels
	c.Parallel(picture.Height, kit.FormulaCost*picture.Width, func(lo, hi int) {
		samples := make([]uint16, width)
		for row := lo; row < hi; row++ {
			picture.Row(samples, row, channels)
			storeSamples(y, row*width, samples, picture.Format == "png")
		}
	})
	return nil
}

func (o DecodeImage) animation(c *op.Call) error {
	if o.Channels != 0 && o.Channels != 3 {
		return fmt.Errorf("the frames of a GIF have 3 channels, not %d", o.Channels)
	}
	var frames *tensor.Tensor
	p := kit.NewPoller(c)
	err := decode.Animation(op.Value[string](c.In(0)), p.Poll, func(count, height, width int) []uint8 {
		frames = c.Alloc(tensor.Uint8, count, height, width, 3)
		return frames.Bytes()
	})
	if err != nil {
		return err
	}
	y, samples := c.Output(0, o.DType, frames.Shape()...), make([]uint16, 3*frames.Shape()[2])
	for at := 0; at < y.Len(); at += len(samples) {
		p.Spend(len(samples))
		for i := range samples {
			samples[i] = uint16(frames.Bytes()[at+i]) * 0x101
		}
		storeSamples(y, at, samples, false)
	}
	return nil
}

// JPEGShape gives the height, width and channels of a JPEG file, without decoding it.
type JPEGShape struct{ Type tensor.DType }

func (JPEGShape) Spec() graph.Spec { return graph.Spec{Name: "JPEGShape", Inputs: 1, Outputs: 1} }

func (o JPEGShape) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(o.Type, 3)) }

func (o JPEGShape) Run(c *op.Call) error {
	config, err := jpeg.DecodeConfig(strings.NewReader(op.Value[string](c.In(0))))
	if err != nil {
		return fmt.Errorf("cannot read the jpeg image: %w", err)
	}
	channels := 3
	switch config.ColorModel {
	case color.GrayModel:
		channels = 1
	case color.CMYKModel:
		channels = 4
	}
	kit.SetIndices(c, 0, o.Type, []int{config.Height, config.Width, channels}, 3)
	return nil
}

// storeSamples scales 16-bit samples to y's type, and writes them from element at on.
// TensorFlow fills the low byte of a uint16 only for a PNG.
func storeSamples(y *tensor.Tensor, at int, samples []uint16, lowBytes bool) {
	switch y.DType() {
	case tensor.Uint16:
		dst := op.Values[uint16](y)[at:]
		copy(dst, samples)
		for i := 0; i < len(samples) && !lowBytes; i++ {
			dst[i] &= 0xff00
		}
	case tensor.Uint8:
		dst := op.Values[uint8](y)[at:]
		for i, sample := range samples {
			dst[i] = uint8(sample >> 8)
		}
	default:
		dst := op.Values[float32](y)[at:]
		for i, sample := range samples {
			dst[i] = float32(sample) / math.MaxUint16
		}
	}
}
