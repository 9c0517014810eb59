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
			n.require("kernel_shape")
			window := ops.Window{Strides: n.integers("strides"), Pads: n.integers("pads")}
			return n.as(ops.Unpool{Pool: ops.Pool{Window: window, Kernel: n.integers("kernel_shape")}})
		},
	})
}

func (n *node) pool(kind ops.PoolKind) ops.Pool {
	n.require("kernel_shape")
	return ops.Pool{Window: n.convWindow(), Kind: kind, Kernel: n.integers("kernel_shape"), Ceil: n.flag("ceil_mode", false)}
}

func (n *node) averagePool() ops.Pool {
	if n.flag("count_include_pad", false) {
		return n.pool(ops.PoolPaddedAverage)
	}
	return n.pool(ops.PoolAverage)
}

func maxPool(n *node) []graph.Port {
	indices := ops.PoolIndices{Pool: n.pool(ops.PoolMax), Order: ops.OrderChannelsFirst}
	if n.flag("storage_order", false) {
		indices.Order = ops.OrderColumnMajor
	}
	if n.wants(1) {
		return []graph.Port{n.onImage(indices.Pool), n.onImage(indices)}
	}
	return []graph.Port{n.onImage(indices.Pool)}
}

// lpPool takes the op that sums each window.
func (n *node) lpPool(sum graph.Op) []graph.Port {
	p := float64(n.integer("p", 2))
	if p < 1 {
		return n.Fail("p must be positive")
	}
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.channelsLast(x, func(image graph.Port) graph.Port {
			powers := n.Add(ops.Binary{Fn: ops.Pow}, n.Add(ops.Unary{Fn: ops.Abs}, image), n.Like(p, x))
			return n.Add(ops.Binary{Fn: ops.Pow}, n.Add(sum, powers), n.Like(1/p, x))
		})
	})
}
