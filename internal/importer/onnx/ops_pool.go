package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
)

func init() {
	register(table{
		"MaxPool":           maxPool,
		"AveragePool":       func(n *node) []graph.Port { return []graph.Port{n.onImage(n.averagePool())} },
		"LpPool":            func(n *node) []graph.Port { return n.lpPool(n.pool(nn.PoolSum)) },
		"GlobalMaxPool":     func(n *node) []graph.Port { return []graph.Port{n.onImage(reduce.GlobalPool{Kind: reduce.ReduceMax})} },
		"GlobalAveragePool": func(n *node) []graph.Port { return []graph.Port{n.onImage(reduce.GlobalPool{Kind: reduce.ReduceMean})} },
		"GlobalLpPool":      func(n *node) []graph.Port { return n.lpPool(reduce.GlobalPool{Kind: reduce.ReduceSum}) },
		"MaxUnpool": func(n *node) []graph.Port {
			n.Require("kernel_shape")
			window := linear.Window{Strides: n.Integers("strides"), Pads: n.Integers("pads")}
			return n.As(nn.Unpool{Pool: nn.Pool{Window: window, Kernel: n.Integers("kernel_shape")}})
		},
	})
}

func (n *node) pool(kind nn.PoolKind) nn.Pool {
	n.Require("kernel_shape")
	return nn.Pool{Window: n.convWindow(), Kind: kind, Kernel: n.Integers("kernel_shape"), Ceil: n.Flag("ceil_mode", false), Overhang: true}
}

func (n *node) averagePool() nn.Pool {
	if n.Flag("count_include_pad", false) {
		o := n.pool(nn.PoolPaddedAverage)
		o.CountOverhang = n.opset < 19 && !o.Ceil // where ONNX Runtime has another kernel
		return o
	}
	return n.pool(nn.PoolAverage)
}

func maxPool(n *node) []graph.Port {
	indices := nn.PoolIndices{Pool: n.pool(nn.PoolMax), Order: nn.OrderChannelsFirst}
	if n.Flag("storage_order", false) {
		indices.Order = nn.OrderColumnMajor
	}
	if n.wants(1) {
		return []graph.Port{n.onImage(indices.Pool), n.onImage(indices)}
	}
	return []graph.Port{n.onImage(indices.Pool)}
}

// lpPool takes the op that sums each window.
func (n *node) lpPool(sum graph.Op) []graph.Port {
	p := float64(n.Integer("p", 2))
	if p < 1 {
		return n.Fail("p must be positive")
	}
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.inChannelsLast(x, func(image graph.Port) graph.Port {
			powers := n.Binary(elementwise.Pow, n.Unary(elementwise.Abs, image), n.Like(p, x))
			return n.Binary(elementwise.Pow, n.Add(sum, powers), n.Like(1/p, x))
		})
	})
}
