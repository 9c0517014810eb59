package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/op"
)

func init() {
	registerIn(domainMicrosoft, table{
		"MoE": func(n *node) []graph.Port {
			absent := n.Const(op.Absent)
			return n.Emit(experts(n), n.In(0), n.In(1), n.In(2), n.Optional(3), absent, absent, n.In(4), n.Optional(5))
		},
		"QMoE": quantizedExperts,
	})
}

func experts(n *node) nn.Experts {
	const interleaved = 1
	n.onlyInteger("use_sparse_mixer", 0)
	o := nn.Experts{
		K: n.Integer("k", 1), Normalize: n.Flag("normalize_routing_weights", false), Gated: n.Text("activation_type", "") == "swiglu",
		Alpha: n.Float("activation_alpha", 1), Beta: n.Float("activation_beta", 0), Limit: n.Float("swiglu_limit", float32(math.Inf(1))),
	}
	o.Activation.Fn = importer.Named(n.Node, "activation_type", "relu", map[string]elementwise.UnaryFn{
		"relu": elementwise.Relu, "gelu": elementwise.GeluTanh, "silu": elementwise.Swish, "identity": 0, "swiglu": 0,
	})
	if fusion := n.Integer("swiglu_fusion", 0); o.Gated && fusion != interleaved {
		n.Fail("swiglu_fusion %d is not supported", fusion)
	}
	return o
}

func quantizedExperts(n *node) []graph.Port {
	n.Ignore("block_size") // the shapes of the scales say it too
	o := experts(n)
	o.Bits = n.Integer("expert_weight_bits", 4)
	if o.Bits != 2 && o.Bits != 4 && o.Bits != 8 {
		return n.Fail("weights of %d bits are not supported", o.Bits)
	}
	if n.Has(8) || n.Has(9) || n.Has(10) || n.Has(13) {
		return n.Fail("a third layer is not supported")
	}
	o.Normalize = o.Normalize || !n.Has(14) // ONNX Runtime takes the softmax of the chosen scores alone
	return n.Emit(o, n.In(0), n.In(1), n.In(2), n.Optional(4), n.In(3), n.Optional(11), n.In(5), n.Optional(7), n.In(6), n.Optional(12), n.Optional(14))
}
