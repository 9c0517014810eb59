package importer

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/reduce"
)

func (b *Builder) plus(x, y graph.Port) graph.Port  { return b.Binary(elementwise.Add, x, y) }
func (b *Builder) minus(x, y graph.Port) graph.Port { return b.Binary(elementwise.Sub, x, y) }
func (b *Builder) times(x, y graph.Port) graph.Port { return b.Binary(elementwise.Mul, x, y) }

func (b *Builder) inverseDeviation(variance graph.Port, epsilon float32) graph.Port {
	return b.Unary(elementwise.Rsqrt, b.BinaryWith(elementwise.Add, variance, float64(epsilon)))
}

// PerChannel reduces all axes of x but the last.
func (b *Builder) PerChannel(kind reduce.ReduceKind, x graph.Port) graph.Port {
	return b.Add(reduce.Reduce{Kind: kind}, b.Add(array.Flatten{Axis: -1}, x), b.Int(0))
}

// BatchNorm holds the parameters of a batch normalisation, in the type of the channels-last tensor that it applies to.
type BatchNorm struct {
	Scale, Bias, Mean, Variance graph.Port
	Epsilon                     float32
}

// Normalize is one Mul and one Add. With constant parameters their other operands
// fold to vectors, which a pass can merge into a convolution.
func (b *Builder) Normalize(x graph.Port, p BatchNorm) graph.Port {
	factor := b.times(p.Scale, b.inverseDeviation(p.Variance, p.Epsilon))
	shift := b.minus(p.Bias, b.times(p.Mean, factor))
	return b.plus(b.times(x, factor), shift)
}

// NormalizeByBatch uses x's own statistics in place of the parameters', and returns them too.
func (b *Builder) NormalizeByBatch(x graph.Port, p BatchNorm) (y, mean, variance graph.Port) {
	mean = b.PerChannel(reduce.ReduceMean, x)
	centered := b.minus(x, mean)
	variance = b.PerChannel(reduce.ReduceMean, b.times(centered, centered))
	return b.plus(b.times(centered, b.times(p.Scale, b.inverseDeviation(variance, p.Epsilon))), p.Bias), mean, variance
}

// NormalizeGradient gives the gradients of x, the scale and the bias from that of the result.
// ByBatch says that the parameters' mean and variance are x's own.
func (b *Builder) NormalizeGradient(dy, x graph.Port, p BatchNorm, byBatch bool) (dx, dScale, dBias graph.Port) {
	inverse := b.inverseDeviation(p.Variance, p.Epsilon)
	normalized := b.times(b.minus(x, p.Mean), inverse)
	product := b.times(dy, normalized)
	dScale, dBias = b.PerChannel(reduce.ReduceSum, product), b.PerChannel(reduce.ReduceSum, dy)
	if byBatch {
		dy = b.minus(b.minus(dy, b.PerChannel(reduce.ReduceMean, dy)), b.times(normalized, b.PerChannel(reduce.ReduceMean, product)))
	}
	return b.times(dy, b.times(p.Scale, inverse)), dScale, dBias
}

// MovingAverage gives old*kept + latest*(1-kept).
func (b *Builder) MovingAverage(old, latest graph.Port, kept float64) graph.Port {
	return b.plus(b.times(old, b.Like(kept, old)), b.times(latest, b.Like(1-kept, latest)))
}
