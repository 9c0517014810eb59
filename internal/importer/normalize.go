package importer

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

// formula writes element-wise arithmetic briefly.
type formula struct{ *Builder }

func (f formula) add(a, b graph.Port) graph.Port { return f.Add(ops.Binary{Fn: ops.Add}, a, b) }
func (f formula) sub(a, b graph.Port) graph.Port { return f.Add(ops.Binary{Fn: ops.Sub}, a, b) }
func (f formula) mul(a, b graph.Port) graph.Port { return f.Add(ops.Binary{Fn: ops.Mul}, a, b) }

func (f formula) inverseDeviation(variance graph.Port, epsilon float32) graph.Port {
	return f.Add(ops.Unary{Fn: ops.Rsqrt}, f.add(variance, f.Like(float64(epsilon), variance)))
}

// PerChannel reduces all axes of x but the last.
func (b *Builder) PerChannel(kind ops.ReduceKind, x graph.Port) graph.Port {
	return b.Add(ops.Reduce{Kind: kind}, b.Add(ops.Flatten{Axis: -1}, x), b.Int(0))
}

// BatchNorm holds the parameters of a batch normalisation, in the type of the channels-last tensor that it applies to.
type BatchNorm struct {
	Scale, Bias, Mean, Variance graph.Port
	Epsilon                     float32
}

// Normalize is one Mul and one Add. With constant parameters their other operands
// fold to vectors, which a pass can merge into a convolution.
func (b *Builder) Normalize(x graph.Port, p BatchNorm) graph.Port {
	f := formula{b}
	factor := f.mul(p.Scale, f.inverseDeviation(p.Variance, p.Epsilon))
	shift := f.sub(p.Bias, f.mul(p.Mean, factor))
	return f.add(f.mul(x, factor), shift)
}

// NormalizeByBatch uses x's own statistics in place of the parameters', and returns them too.
func (b *Builder) NormalizeByBatch(x graph.Port, p BatchNorm) (y, mean, variance graph.Port) {
	f := formula{b}
	mean = b.PerChannel(ops.ReduceMean, x)
	centered := f.sub(x, mean)
	variance = b.PerChannel(ops.ReduceMean, f.mul(centered, centered))
	return f.add(f.mul(centered, f.mul(p.Scale, f.inverseDeviation(variance, p.Epsilon))), p.Bias), mean, variance
}

// NormalizeGradient gives the gradients of x, the scale and the bias from that of the result.
// ByBatch says that the parameters' mean and variance are x's own.
func (b *Builder) NormalizeGradient(dy, x graph.Port, p BatchNorm, byBatch bool) (dx, dScale, dBias graph.Port) {
	f := formula{b}
	inverse := f.inverseDeviation(p.Variance, p.Epsilon)
	normalized := f.mul(f.sub(x, p.Mean), inverse)
	product := f.mul(dy, normalized)
	dScale, dBias = b.PerChannel(ops.ReduceSum, product), b.PerChannel(ops.ReduceSum, dy)
	if byBatch {
		dy = f.sub(f.sub(dy, b.PerChannel(ops.ReduceMean, dy)), f.mul(normalized, b.PerChannel(ops.ReduceMean, product)))
	}
	return f.mul(dy, f.mul(p.Scale, inverse)), dScale, dBias
}

// MovingAverage gives old*kept + latest*(1-kept).
func (b *Builder) MovingAverage(old, latest graph.Port, kept float64) graph.Port {
	f := formula{b}
	return f.add(f.mul(old, b.Like(kept, old)), f.mul(latest, b.Like(1-kept, latest)))
}

// InFloats applies an expansion to x, of the given type if that is known, in floats that are wide enough for its steps.
func (b *Builder) InFloats(x graph.Port, dtype tensor.DType, expand func(x graph.Port) graph.Port) graph.Port {
	wide := tensor.Float32
	if dtype.IsInteger() {
		wide = tensor.Float64
	} else if dtype != tensor.Float16 && dtype != tensor.BFloat16 {
		return expand(x)
	}
	return b.Add(ops.Cast{To: dtype}, expand(b.Add(ops.Cast{To: wide}, x)))
}
