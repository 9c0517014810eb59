package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"MaxPool": pooling{ops.PoolMax, 2}.forward, "MaxPoolGrad": pooling{ops.PoolMax, 2}.gradient,
		"MaxPool3D": pooling{ops.PoolMax, 3}.forward, "MaxPool3DGrad": pooling{ops.PoolMax, 3}.gradient,
		"AvgPool": pooling{ops.PoolAverage, 2}.forward, "AvgPoolGrad": pooling{ops.PoolAverage, 2}.gradient,
		"AvgPool3D": pooling{ops.PoolAverage, 3}.forward, "AvgPool3DGrad": pooling{ops.PoolAverage, 3}.gradient,
		"MaxPoolV2":         maxPoolV2,
		"MaxPoolWithArgmax": maxPoolWithArgmax,
	})
}

// pooling is a pool and its gradient.
type pooling struct {
	kind    ops.PoolKind
	spatial int
}

func (p pooling) read(n *node) (ops.Pool, convLayout) {
	n.require("ksize")
	c := convolution{spatial: p.spatial}
	window, l := c.read(n)
	return ops.Pool{Window: window, Kind: p.kind, Kernel: c.spatialPart(l, "ksize", 1, 1)}, l
}

func (p pooling) forward(n *node) []graph.Port {
	pool, l := p.read(n)
	return l.out(n.Add(pool, l.in(0)))
}

func (p pooling) gradient(n *node) []graph.Port {
	n.ignore("TInput")
	pool, l := p.read(n)
	if p.kind == ops.PoolMax {
		return l.out(n.Add(ops.PoolGradient{Pool: pool}, l.in(0), l.in(2)))
	}
	return l.out(n.Add(ops.PoolGradient{Pool: pool}, n.perAxisInput(0, l.toLast), l.in(1)))
}

// perAxisInput returns a list with a value for each axis, in the given order if there is one.
func (n *node) perAxisInput(i int, order []int) graph.Port {
	if order == nil {
		return n.In(i)
	}
	return n.Add(ops.Gather{}, n.In(i), n.Ints(order...))
}

func maxPoolV2(n *node) []graph.Port {
	n.require("padding")
	pool, layout := ops.DynamicPool{Kind: ops.PoolMax}, n.imageLayout()
	if n.choice("padding", "VALID", "SAME") == "SAME" {
		pool.Padding = ops.PadSameUpper
	}
	var order []int
	if layout.channelsFirst {
		order = []int{0, 2, 3, 1}
	}
	return []graph.Port{layout.toNode(n.Add(pool, layout.toLast(n.In(0)), n.perAxisInput(1, order), n.perAxisInput(2, order)))}
}

func maxPoolWithArgmax(n *node) []graph.Port {
	pool, _ := pooling{ops.PoolMax, 2}.read(n)
	indices := ops.PoolIndices{Pool: pool, Order: ops.OrderWithinImage}
	if n.flag("include_batch_in_index", false) {
		indices.Order = ops.OrderChannelsLast
	}
	return []graph.Port{n.Add(pool, n.In(0)), n.Add(ops.Cast{To: n.dtype("Targmax", tensor.Int64)}, n.Add(indices, n.In(0)))}
}
