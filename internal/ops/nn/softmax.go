package nn

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/reduce"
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

func (Softmax) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (Softmax) Cost(in, _ []graph.Desc) float64 { return 20 * op.Elements(in[0]) }

func (o Softmax) Run(c *op.Call) error {
	x := c.In(0)
	l := kit.LinesAlong(x.Shape(), o.Axis)
	if o.Trailing {
		l = l.ThroughLast()
	}
	kernel, y := softmaxFor(x.DType()), c.OutputOver(0, x.DType(), x.Shape(), 0)
	if x.Len() > 0 && (x.DType() != tensor.Float32 || !softmaxFloat32(c, kit.Raw[float32](y), kit.Raw[float32](x), l, o.Log)) {
		kernel(c, y, x, l, o.Log)
	}
	return nil
}

var softmaxFor = kit.ByFloatType(softmax[float32], softmax[float64])

func softmax[T kit.Float](c *op.Call, y, x *tensor.Tensor, l kit.AxisLines, log bool) {
	to, from, run := op.Values[T](y), op.Values[T](x), kit.NewPoller(c)
	c.Parallel(l.Count(), 20*l.Length, func(lo, hi int) {
		p := run
		for line := lo; line < hi; line++ {
			dst, src := to[l.Start(line):], from[l.Start(line):]
			peak, sum := reduce.LongLine(p, reduce.ReduceMax, src, l.Length, l.Inner), 0.0
			for i := range l.Length {
				p.Spend(kit.ScatteredCost)
				sum += math.Exp(float64(src[i*l.Inner] - peak))
			}
			logSum := math.Log(sum)
			for i := range l.Length {
				p.Spend(kit.ScatteredCost)
				v := float64(src[i*l.Inner]-peak) - logSum
				if !log {
					v = math.Exp(v)
				}
				dst[i*l.Inner] = T(v)
			}
		}
	})
}
