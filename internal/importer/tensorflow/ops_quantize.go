package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Dequantize": func(n *node) []graph.Port {
			return n.Emit(elementwise.Cast{To: n.dtype("dtype", tensor.Float32)}, n.As(quant.DequantizeRanged{Ranged: n.ranged()})...)
		},
		"QuantizeV2": func(n *node) []graph.Port {
			return n.As(quant.QuantizeRanged{
				Ranged: n.ranged(), To: n.dtype("T", tensor.Uint8), Rounding: n.rounding("HALF_AWAY_FROM_ZERO"), LeastWidth: n.Float("ensure_minimum_range", 0.01),
			})
		},
		"QuantizeAndDequantizeV2":     quantizeAndDequantize,
		"QuantizeAndDequantizeV3":     func(n *node) []graph.Port { return n.As(n.levelRounding(true)) },
		"QuantizeAndDequantizeV4":     quantizeAndDequantize,
		"QuantizeAndDequantizeV4Grad": quantizeAndDequantizeGradient,

		"FakeQuantWithMinMaxArgsGradient": func(n *node) []graph.Port {
			return fakeQuantGradient(n, n.floatConstant("min", -6), n.floatConstant("max", 6))[:1]
		},
		"FakeQuantWithMinMaxVarsGradient":           func(n *node) []graph.Port { return fakeQuantGradient(n, n.In(2), n.In(3)) },
		"FakeQuantWithMinMaxVarsPerChannelGradient": func(n *node) []graph.Port { return fakeQuantGradient(n, n.In(2), n.In(3)) },
	})
}

func (n *node) floatConstant(name string, otherwise float32) graph.Port {
	return n.Const(tensor.Scalar(n.Float(name, otherwise)))
}

func (n *node) ranged() quant.Ranged {
	modes := map[string]quant.RangeMode{"MIN_COMBINED": quant.MinCombined, "MIN_FIRST": quant.MinFirst, "SCALED": quant.Scaled}
	return quant.Ranged{Mode: importer.Named(n.Node, "mode", "MIN_COMBINED", modes), Narrow: n.Flag("narrow_range", false), Axis: n.Integer("axis", -1)}
}

func (n *node) rounding(otherwise string) quant.Rounding {
	return importer.Named(n.Node, "round_mode", otherwise, map[string]quant.Rounding{
		"HALF_TO_EVEN": quant.HalfToEven, "HALF_AWAY_FROM_ZERO": quant.HalfAwayFromZero, "HALF_UP": quant.HalfUp,
	})
}

func (n *node) levelRounding(rangeGiven bool) quant.RoundToLevels {
	return quant.RoundToLevels{
		Signed: n.Flag("signed_input", true), Narrow: n.Flag("narrow_range", false), OwnRange: !n.Flag("range_given", rangeGiven),
		Rounding: n.rounding("HALF_TO_EVEN"), Axis: n.Integer("axis", -1),
	}
}

func quantizeAndDequantize(n *node) []graph.Port {
	return n.Emit(n.levelRounding(false), n.In(0), n.In(1), n.In(2), n.Int(n.Integer("num_bits", 8)))
}

// quantizeAndDequantizeGradient passes the gradient on where x is within the range, and gives the range none.
func quantizeAndDequantizeGradient(n *node) []graph.Port {
	x, low, high := n.In(1), n.In(2), n.In(3)
	if axis := n.Integer("axis", -1); axis >= 0 {
		low, high = n.LineUp(low, x, axis), n.LineUp(high, x, axis)
	}
	inside := n.Binary(elementwise.And, n.Binary(elementwise.GreaterEqual, x, low), n.Binary(elementwise.LessEqual, x, high))
	return []graph.Port{n.Add(elementwise.Select{}, inside, n.In(0), n.Like(0, x)), n.Add(array.FillLike{}, n.In(2)), n.Add(array.FillLike{}, n.In(3))}
}

func fakeQuantGradient(n *node, low, high graph.Port) []graph.Port {
	o := elementwise.FakeQuant{Bits: n.Integer("num_bits", 8), Narrow: n.Flag("narrow_range", false)}
	if o.Bits < 2 || o.Bits > 16 {
		return n.Fail("num_bits must be between 2 and 16, not %d", o.Bits)
	}
	return n.Emit(elementwise.FakeQuantGradient{FakeQuant: o}, n.In(1), low, high, n.In(0))
}
