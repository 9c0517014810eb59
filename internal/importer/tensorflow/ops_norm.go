package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"FusedBatchNorm": batchNorm(5), "FusedBatchNormV2": batchNorm(5), "FusedBatchNormV3": batchNorm(6),
		"FusedBatchNormGrad": batchNormGradient, "FusedBatchNormGradV2": batchNormGradient, "FusedBatchNormGradV3": batchNormGradient,
		"BatchNormWithGlobalNormalization": globalBatchNorm,
		"LRN":                              func(n *node) []graph.Port { return n.As(n.responseNorm()) },
		"LRNGrad":                          responseNormGradient,
	})
}

const batchNormEpsilon = 1e-4

// batchNorm has that many outputs. Those after the third are what its gradient needs.
func batchNorm(outputs int) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("U")
		p := importer.BatchNorm{Scale: n.In(1), Bias: n.In(2), Mean: n.In(3), Variance: n.In(4), Epsilon: n.Float("epsilon", batchNormEpsilon)}
		layout, factor := n.layout(), float64(n.Float("exponential_avg_factor", 1))
		results := []graph.Port{{}, p.Mean, p.Variance, p.Mean, p.Variance, n.Const(tensor.Scalar[float32](0))}
		results[0] = n.inFloats(func(x graph.Port) graph.Port {
			if !n.Flag("is_training", true) {
				return layout.toNode(n.Normalize(layout.toLast(x), p))
			}
			y, mean, variance := n.NormalizeByBatch(layout.toLast(x), p)
			copy(results[1:], []graph.Port{mean, n.unbiased(variance, x), mean, variance})
			if factor != 1 { // otherwise the old statistics may be empty
				results[1], results[2] = n.MovingAverage(p.Mean, mean, 1-factor), n.MovingAverage(p.Variance, results[2], 1-factor)
			}
			return layout.toNode(y)
		})[0]
		return results[:outputs]
	}
}

// unbiased applies Bessel's correction to the variances of x's channels.
func (n *node) unbiased(variance, x graph.Port) graph.Port {
	count := n.Add(elementwise.CastLike{}, n.Binary(elementwise.Div, n.Add(array.Size{}, x), n.Add(array.Size{}, variance)), variance)
	one := n.Like(1, variance)
	freedom := n.Binary(elementwise.Maximum, n.Binary(elementwise.Sub, count, one), one)
	return n.Binary(elementwise.Mul, variance, n.Binary(elementwise.Div, count, freedom))
}

func batchNormGradient(n *node) []graph.Port {
	n.Ignore("U")
	p := importer.BatchNorm{Scale: n.In(2), Mean: n.In(3), Variance: n.In(4), Epsilon: n.Float("epsilon", batchNormEpsilon)}
	layout, unused := n.layout(), n.Const(tensor.Vector[float32]())
	var dx, dScale, dBias graph.Port
	dx = n.inFloats(func(dy graph.Port) graph.Port {
		x := n.Add(elementwise.CastLike{}, n.In(1), dy)
		dx, dScale, dBias = n.NormalizeGradient(layout.toLast(dy), layout.toLast(x), p, n.Flag("is_training", true))
		return layout.toNode(dx)
	})[0]
	return []graph.Port{dx, dScale, dBias, unused, unused}
}

// globalBatchNorm is the form in the oldest frozen graphs, such as Inception's.
func globalBatchNorm(n *node) []graph.Port {
	n.Require("variance_epsilon", "scale_after_normalization")
	p := importer.BatchNorm{Mean: n.In(1), Variance: n.In(2), Bias: n.In(3), Scale: n.In(4), Epsilon: n.Float("variance_epsilon", 0)}
	if !n.Flag("scale_after_normalization", true) {
		p.Scale = n.Like(1, p.Mean)
	}
	return []graph.Port{n.Normalize(n.In(0), p)}
}

func (n *node) responseNorm() nn.ResponseNorm {
	radius := n.Integer("depth_radius", 5)
	return nn.ResponseNorm{Before: radius, After: radius, Bias: n.Float("bias", 1), Alpha: n.Float("alpha", 1), Beta: n.Float("beta", 0.5)}
}

// responseNormGradient is dy*d^-beta - 2*alpha*beta*x*sum(dy*y/d), where d is bias + alpha*sum(x*x) and the sums are over the window.
func responseNormGradient(n *node) []graph.Port {
	o, dy, x, y := n.responseNorm(), n.In(0), n.In(1), n.In(2)
	sum := func(values graph.Port, factor float32) graph.Port {
		pool := nn.Pool{Window: linear.Window{Pads: []int{o.Before, o.After}}, Kind: nn.PoolSum, Kernel: []int{o.Before + 1 + o.After}}
		rows := n.Add(array.ExpandDims{}, n.Add(array.Flatten{Axis: -1}, values), n.Int(2))
		return n.Binary(elementwise.Mul, n.Add(array.Reshape{}, n.Add(pool, rows), n.Add(array.Shape{}, x)), n.Like(float64(factor), x))
	}
	d := n.Binary(elementwise.Add, sum(n.Binary(elementwise.Mul, x, x), o.Alpha), n.Like(float64(o.Bias), x))
	own := n.Binary(elementwise.Mul, dy, n.Binary(elementwise.Pow, d, n.Like(float64(-o.Beta), x)))
	return []graph.Port{n.Binary(elementwise.Sub, own, n.Binary(elementwise.Mul, x, sum(n.Binary(elementwise.Div, n.Binary(elementwise.Mul, dy, y), d), 2*o.Alpha*o.Beta)))}
}
