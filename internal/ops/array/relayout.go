package array

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Relayout converts an image from NCHW or NHWC to any format.
type Relayout struct {
	From, To graph.Format
	// OnlyImages passes a tensor that is not four-dimensional on as it is. Otherwise that is an error.
	OnlyImages bool
}

// channelBlock is C0 of NC1HWC0.
const channelBlock = 16

func (Relayout) Spec() graph.Spec { return graph.Spec{Name: "Relayout", Inputs: 1, Outputs: 1} }

func (o Relayout) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	switch {
	case x.Ranked && x.Rank() != 4 || o.From == o.To:
		return kit.One(x.Like())
	case !x.Ranked:
		return kit.One(graph.Desc{})
	}
	n, h, w, channels := x.Dim(0), x.Dim(1), x.Dim(2), x.Dim(3)
	if o.From == graph.NCHW {
		channels, h, w = h, w, channels
	}
	switch o.To {
	case graph.NCHW:
		return kit.One(graph.Describe(x.DType, n, channels, h, w))
	case graph.NHWC:
		return kit.One(graph.Describe(x.DType, n, h, w, channels))
	}
	if channels > 0 {
		channels = (channels + channelBlock - 1) / channelBlock
	}
	return kit.One(graph.Describe(tensor.Float16, n, channels, h, w, channelBlock))
}

func (o Relayout) Run(c *op.Call) error {
	x := c.In(0)
	switch {
	case x.Rank() != 4 && !o.OnlyImages:
		return errors.New("a format needs a four-dimensional output")
	case x.Rank() != 4 || o.From == o.To:
	case o.From == graph.NCHW:
		x = c.Apply(MoveAxis{From: 1, To: 3}, x)
	case o.To == graph.NCHW:
		x = c.Apply(MoveAxis{From: 3, To: 1}, x)
	}
	if o.To == graph.NC1HWC0 && x.Rank() == 4 {
		x = blockChannels(c, c.Apply(elementwise.Cast{To: tensor.Float16}, x))
	}
	c.Set(0, x)
	return nil
}

// blockChannels turns float16 NHWC into NC1HWC0.
func blockChannels(c *op.Call, x *tensor.Tensor) *tensor.Tensor {
	shape := x.Shape()
	pixels, channels := shape[1]*shape[2], shape[3]
	blocks := (channels + channelBlock - 1) / channelBlock
	y := c.Alloc(tensor.Float16, shape[0], blocks, shape[1], shape[2], channelBlock)
	src, dst := op.Values[tensor.Half](x), op.Values[tensor.Half](y)
	clear(dst)
	for i := range len(dst) / channelBlock {
		image, block, pixel := i/pixels/blocks, i/pixels%blocks, i%pixels
		all := src[(image*pixels+pixel)*channels:][:channels]
		copy(dst[i*channelBlock:][:channelBlock], all[block*channelBlock:])
	}
	return y
}
