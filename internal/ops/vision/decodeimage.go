package vision

import (
	"cmp"
	"errors"
	"fmt"
	"math"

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
	Frames   bool         // a GIF would have to give all its frames, which is refused; otherwise it gives its first
}

func (DecodeImage) Spec() graph.Spec { return graph.Spec{Name: "DecodeImage", Inputs: 1, Outputs: 1} }

func (o DecodeImage) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(o.DType, -1, -1, cmp.Or(o.Channels, -1)))
}

func (o DecodeImage) Run(c *op.Call) error {
	if o.Channels < 0 || o.Channels > 4 {
		return fmt.Errorf("an image has 1 to 4 channels, not %d", o.Channels)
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
	if o.Frames && picture.Format == "gif" {
		return errors.New("decoding all frames of a GIF is not supported")
	}
	channels := cmp.Or(o.Channels, picture.Channels)
	y, width := c.Output(0, o.DType, picture.Height, picture.Width, channels), picture.Width*channels
	c.Parallel(picture.Height, kit.FormulaCost*picture.Width, func(lo, hi int) {
		samples := make([]uint16, width)
		for row := lo; row < hi; row++ {
			picture.Row(samples, row, channels)
			storeSamples(y, row*width, samples)
		}
	})
	return nil
}

// storeSamples scales 16-bit samples to y's type, and writes them from element at on.
func storeSamples(y *tensor.Tensor, at int, samples []uint16) {
	switch y.DType() {
	case tensor.Uint16:
		copy(op.Values[uint16](y)[at:], samples)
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
