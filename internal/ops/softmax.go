package ops

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Softmax makes each line of x along an axis a distribution, or with Log the logarithm of one.
type Softmax struct {
	Axis     int
	Log      bool
	Trailing bool // treat Axis and all axes after it as one
}

func (Softmax) Spec() graph.Spec {
	return graph.Spec{Name: "Softmax", Inputs: 1, Outputs: 1, Widen: true}
}

func (Softmax) Infer(in []graph.Desc) []graph.Desc { return one(in[0].Like()) }

func (Softmax) Cost(in, _ []graph.Desc) float64 { return 20 * op.Elements(in[0]) }

func (o Softmax) Run(c *op.Call) error {
	x := c.In(0)
	l := linesAlong(x.Shape(), o.Axis)
	if o.Trailing {
		l = l.throughLast()
	}
	kernel, y := forFloats[softmaxer](x.DType()), c.OutputOver(0, x.DType(), x.Shape(), 0)
	if x.Len() > 0 && (x.DType() != tensor.Float32 || !softmaxFloat32(c, raw[float32](y), raw[float32](x), l, o.Log)) {
		kernel.softmax(c, y, x, l, o.Log)
	}
	return nil
}

type softmaxer interface {
	softmax(c *op.Call, y, x *tensor.Tensor, l axisLines, log bool)
}

func (floats[T]) softmax(c *op.Call, y, x *tensor.Tensor, l axisLines, log bool) {
	to, from, run := op.Values[T](y), op.Values[T](x), paceOf(c)
	c.Parallel(l.count(), 20*l.length, func(lo, hi int) {
		p := run
		for line := lo; line < hi; line++ {
			dst, src := to[l.start(line):], from[l.start(line):]
			peak, sum := reduceLongLine(p, ReduceMax, src, l.length, l.inner), 0.0
			for i := range l.length {
				p.spend(scatteredCost)
				sum += math.Exp(float64(src[i*l.inner] - peak))
			}
			logSum := math.Log(sum)
			for i := range l.length {
				p.spend(scatteredCost)
				v := float64(src[i*l.inner]-peak) - logSum
				if !log {
					v = math.Exp(v)
				}
				dst[i*l.inner] = T(v)
			}
		}
	})
}
