package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

func init() {
	register(table{
		"MaxPool":           maxPool,
		"AveragePool":       func(n *node) []graph.Port { return []graph.Port{n.onImage(n.averagePool())} },
		"LpPool":            func(n *node) []graph.Port { return n.lpPool(n.pool(ops.PoolSum)) },
		"GlobalMaxPool":     func(n *node) []graph.Port { return []graph.Port{n.onImage(ops.GlobalPool{Kind: ops.ReduceMax})} },
		"GlobalAveragePool": func(n *node) []graph.Port { return []graph.Port{n.onImage(ops.GlobalPool{Kind: ops.ReduceMean})} },
		"GlobalLpPool":      func(n *node) []graph.Port { return n.lpPool(ops.GlobalPool{Kind: ops.ReduceSum}) },
		"MaxUnpool": func(n *node) []graph.Port {
			n.Require("kernel_shape")
			window := ops.Window{Strides: n.Integers("strides"), Pads: n.Integers("pads")}
			return n.As(ops.Unpool{Pool: ops.Pool{Window: window, Kernel: n.Integers("kernel_shape")}})
		},
	})
}

func (n *node) pool(kind ops.PoolKind) ops.Pool {
	n.Require("kernel_shape")
	return ops.Pool{Window: n.convWindow(), Kind: kind, Kernel: n.Integers("kernel_shape"), Ceil: n.Flag("ceil_mode", false)}
}

func (n *node) averagePool() ops.Pool {
	if n.Flag("count_include_pad", false) {
		return n.pool(ops.PoolPaddedAverage)
	}
	return n.pool(ops.PoolAverage)
}

func maxPool(n *node) []graph.Port {
	indices := ops.PoolIndices{Pool: n.pool(ops.PoolMax), Order: ops.OrderChannelsFirst}
	if n.Flag("storage_order", false) {
		indices.Order = ops.OrderColumnMajor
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
			powers := n.Binary(ops.Pow, n.Unary(ops.Abs, image), n.Like(p, x))
			return n.Binary(ops.Pow, n.Add(sum, powers), n.Like(1/p, x))
		})
	})
}
