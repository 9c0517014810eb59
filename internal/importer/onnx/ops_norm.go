package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"BatchNormalization":           batchNorm,
		"LayerNormalization":           layerNorm,
		"RMSNormalization":             rmsNorm,
		"SimplifiedLayerNormalization": rmsNorm, // ONNX Runtime's older name for it
		"InstanceNormalization":        func(n *node) []graph.Port { return n.As(nn.GroupNorm{Epsilon: n.epsilon()}) },
		"GroupNormalization":           groupNorm,
		"LpNormalization":              lpNorm,
		"MeanVarianceNormalization":    meanVarianceNorm,
		"LRN":                          responseNorm,
	})
}

// epsilon also accepts any type for a norm's statistics, since they are never less than float32.
func (n *node) epsilon() float32 {
	n.Ignore("stash_type")
	return n.Float("epsilon", 1e-5)
}

// inTypeOf converts x to the type of another tensor, unless they are known to agree.
func (n *node) inTypeOf(x, other graph.Port) graph.Port {
	dtype := other.Desc().DType
	if cast, ok := other.Node.Op.(elementwise.Cast); ok {
		dtype = cast.To
	}
	switch {
	case dtype == tensor.Unknown:
		return n.Add(elementwise.CastLike{}, x, other)
	case dtype == x.Desc().DType || x.Desc().Value == op.Absent:
		return x
	default:
		return n.Add(elementwise.Cast{To: dtype}, x)
	}
}

func batchNorm(n *node) []graph.Port {
	n.Ignore("is_test") // the outputs tell
	training, momentum := n.Flag("training_mode", n.opset < 14 && n.wants(1)), float64(n.Float("momentum", 0.9))
	var running []graph.Port
	return append(n.inFloats(func(x graph.Port) graph.Port {
		in := func(i int) graph.Port { return n.inTypeOf(n.In(i), x) }
		p := importer.BatchNorm{Scale: in(1), Bias: in(2), Mean: in(3), Variance: in(4), Epsilon: n.epsilon()}
		if !n.Flag("spatial", true) && p.Scale.Desc().Rank() != 1 { // there are parameters for each element of an image
			if training {
				n.Fail("training with spatial=0 is not supported")
			}
			return n.Normalize(x, p)
		}
		return n.inChannelsLast(x, func(x graph.Port) graph.Port {
			if !training {
				return n.Normalize(x, p)
			}
			y, mean, variance := n.NormalizeByBatch(x, p)
			running = []graph.Port{
				n.inTypeOf(n.MovingAverage(p.Mean, mean, momentum), n.In(3)), n.inTypeOf(n.MovingAverage(p.Variance, variance, momentum), n.In(4)),
			}
			return y
		})
	}), running...)
}

func layerNorm(n *node) []graph.Port {
	o := nn.LayerNorm{Axis: n.Integer("axis", -1), Epsilon: n.epsilon(), Statistics: n.wants(1) || n.wants(2)}
	if !o.Statistics {
		return n.As(o)
	}
	var outputs []graph.Port
	y := n.inFloats(func(x graph.Port) graph.Port {
		inputs := []graph.Port{x, n.inTypeOf(n.In(1), x)}
		if n.Has(2) {
			inputs = append(inputs, n.inTypeOf(n.In(2), x))
		}
		outputs = n.Emit(o, inputs...)
		return outputs[0]
	})
	stash := elementwise.Cast{To: n.dtype("stash_type", tensor.Float32)}
	return append(y, n.Add(stash, outputs[1]), n.Add(stash, outputs[2]))
}

// rmsNorm's result has the type of the scale.
func rmsNorm(n *node) []graph.Port {
	o, x, scale := nn.LayerNorm{Axis: n.Integer("axis", -1), Epsilon: n.epsilon(), RMS: true}, n.In(0), n.In(1)
	if from, to := x.Desc().DType, scale.Desc().DType; from != to && from != tensor.Unknown && to != tensor.Unknown {
		return n.Emit(elementwise.Binary{Fn: elementwise.Mul}, n.Add(elementwise.Cast{To: to}, n.Add(o, x)), scale)
	}
	return n.Emit(o, x, scale)
}

func groupNorm(n *node) []graph.Port {
	groups := n.Integer("num_groups", 0)
	if groups < 1 {
		return n.Fail("num_groups must be positive")
	}
	return n.As(nn.GroupNorm{Groups: groups, Epsilon: n.epsilon()})
}

func lpNorm(n *node) []graph.Port {
	r, p := reducer{n, reduce.Reduce{KeepDims: true}, n.Int(n.Integer("axis", -1))}, n.Integer("p", 2)
	if p != 1 && p != 2 {
		return n.Fail("p must be 1 or 2, not %d", p)
	}
	return n.inFloats(func(x graph.Port) graph.Port {
		if p == 1 {
			return n.Binary(elementwise.DivNoNan, x, r.reduce(reduce.ReduceSum, n.Unary(elementwise.Abs, x)))
		}
		return n.Binary(elementwise.DivNoNan, x, r.euclideanNorm(x))
	})
}

func meanVarianceNorm(n *node) []graph.Port {
	const epsilon = 1e-9
	axes := []int{0, 2, 3}
	if n.Given("axes") {
		axes = n.Integers("axes")
	} else if n.Flag("across_channels", false) { // before opset 9, as is normalize_variance
		axes = []int{0, 1, 2, 3}
	}
	r := reducer{n, reduce.Reduce{KeepDims: true, EmptyIsAll: true}, n.Ints(axes...)}
	return n.inFloats(func(x graph.Port) graph.Port {
		centered := n.Binary(elementwise.Sub, x, r.reduce(reduce.ReduceMean, x))
		if !n.Flag("normalize_variance", true) {
			return centered
		}
		deviation := n.Unary(elementwise.Sqrt, r.reduce(reduce.ReduceMean, n.Unary(elementwise.Square, centered)))
		return n.Binary(elementwise.Div, centered, n.Binary(elementwise.Add, deviation, n.Like(epsilon, x)))
	})
}

func responseNorm(n *node) []graph.Port {
	size := n.Integer("size", 0)
	if size < 1 {
		return n.Fail("size must be positive")
	}
	return []graph.Port{n.onImage(nn.ResponseNorm{
		Before: (size - 1) / 2, After: size / 2, Bias: n.Float("bias", 1), Alpha: n.Float("alpha", 1e-4) / float32(size), Beta: n.Float("beta", 0.75),
	})}
}
