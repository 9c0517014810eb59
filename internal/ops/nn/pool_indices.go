package nn

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// IndexOrder is the layout that a flat index into an image refers to.
type IndexOrder uint8

const (
	OrderChannelsLast IndexOrder = iota
	OrderWithinImage             // channels-last, without the batch
	OrderChannelsFirst
	OrderColumnMajor // channels-first, with the spatial axes reversed
)

// PoolIndices gives, for each value that a max Pool takes from x, its flat int64 index.
type PoolIndices struct {
	Pool  Pool
	Order IndexOrder
}

func (PoolIndices) Spec() graph.Spec {
	return graph.Spec{Name: "PoolIndices", Inputs: 1, Outputs: 1, Widen: true}
}

func (o PoolIndices) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(o.Pool.Infer(in)[0].As(tensor.Int64))
}

func (o PoolIndices) Cost(in, out []graph.Desc) float64 { return o.Pool.Cost(in, out) }

func (o PoolIndices) Run(c *op.Call) error {
	var room kit.Dims
	x, g := poolable(c, c.In(0)), o.Pool.geometry(c.In(0).Shape())
	indices := op.Values[int64](c.Output(0, tensor.Int64, g.appendOutputShape(room[:0])...))
	locateMaximaFor(x.DType())(c, g, indices, x)
	p := kit.NewPoller(c)
	for i, offset := range indices {
		p.Spend(kit.ScatteredCost)
		if offset >= 0 {
			indices[i] = int64(o.Order.index(&g, int(offset)))
		}
	}
	return nil
}

func (order IndexOrder) index(g *poolGeometry, offset int) int {
	depth, height, width := g.axes[0].Input, g.axes[1].Input, g.axes[2].Input
	pixels := depth * height * width
	image, pixel, channel := offset/g.channels/pixels, offset/g.channels%pixels, offset%g.channels
	switch order {
	case OrderChannelsLast:
		return offset
	case OrderWithinImage:
		return pixel*g.channels + channel
	case OrderColumnMajor:
		pixel = (pixel%width*height+pixel/width%height)*depth + pixel/width/height
	case OrderChannelsFirst:
	}
	return (image*g.channels+channel)*pixels + pixel
}
