package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"MaxPool": pooling{nn.PoolMax, 2}.forward, "MaxPoolGrad": pooling{nn.PoolMax, 2}.gradient,
		"MaxPool3D": pooling{nn.PoolMax, 3}.forward, "MaxPool3DGrad": pooling{nn.PoolMax, 3}.gradient,
		"AvgPool": pooling{nn.PoolAverage, 2}.forward, "AvgPoolGrad": pooling{nn.PoolAverage, 2}.gradient,
		"AvgPool3D": pooling{nn.PoolAverage, 3}.forward, "AvgPool3DGrad": pooling{nn.PoolAverage, 3}.gradient,
		"MaxPoolV2":         maxPoolV2,
		"MaxPoolWithArgmax": maxPoolWithArgmax,

		"Dilation2D":               func(n *node) []graph.Port { return n.As(n.dilation()) },
		"Dilation2DBackpropInput":  func(n *node) []graph.Port { return n.As(nn.DilationGradient{Dilation: n.dilation()})[:1] },
		"Dilation2DBackpropFilter": func(n *node) []graph.Port { return n.As(nn.DilationGradient{Dilation: n.dilation()})[1:] },
	})
}

func (n *node) dilation() nn.Dilation {
	window, l := n.window(2)
	window.Dilations = l.spatialPart("rates", 2, 1, 1)
	return nn.Dilation{Window: window}
}

// pooling is a pool and its gradient.
type pooling struct {
	kind    nn.PoolKind
	spatial int
}

func (p pooling) read(n *node) (nn.Pool, layout) {
	n.Require("ksize")
	window, l := n.window(p.spatial)
	return nn.Pool{Window: window, Kind: p.kind, Kernel: l.spatialPart("ksize", p.spatial, 1, 1)}, l
}

func (p pooling) forward(n *node) []graph.Port {
	pool, l := p.read(n)
	return l.out(n.Add(pool, l.in(0)))
}

func (p pooling) gradient(n *node) []graph.Port {
	n.Ignore("TInput")
	pool, l := p.read(n)
	if p.kind == nn.PoolMax {
		return l.out(n.Add(nn.PoolGradient{Pool: pool}, l.in(0), l.in(2)))
	}
	return l.out(n.Add(nn.PoolGradient{Pool: pool}, l.perAxisInput(0, p.spatial), l.in(1)))
}

func maxPoolV2(n *node) []graph.Port {
	pool, l := nn.DynamicPool{Kind: nn.PoolMax}, n.layout()
	pool.Padding = n.validOrSame()
	return l.out(n.Add(pool, l.in(0), l.perAxisInput(1, 2), l.perAxisInput(2, 2)))
}

func maxPoolWithArgmax(n *node) []graph.Port {
	n.Choice("data_format", "NHWC") // its indices count in that order
	pool, _ := pooling{nn.PoolMax, 2}.read(n)
	indices := nn.PoolIndices{Pool: pool, Order: nn.OrderWithinImage}
	if n.Flag("include_batch_in_index", false) {
		indices.Order = nn.OrderChannelsLast
	}
	return []graph.Port{n.Add(pool, n.In(0)), n.Add(elementwise.Cast{To: n.dtype("Targmax", tensor.Int64)}, n.Add(indices, n.In(0)))}
}
