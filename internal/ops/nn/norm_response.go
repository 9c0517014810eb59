package nn

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ResponseNorm is local response normalisation along x's last axis, computed in float32. It divides each element by
// (Bias + Alpha*s)^Beta, where s is the sum of the squares from Before places before it to After places after it.
type ResponseNorm struct {
	Before, After     int
	Bias, Alpha, Beta float32
}

func (ResponseNorm) Spec() graph.Spec { return graph.Spec{Name: "ResponseNorm", Inputs: 1, Outputs: 1} }

func (ResponseNorm) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (ResponseNorm) Cost(in, _ []graph.Desc) float64 { return 40 * op.Elements(in[0]) }

func (o ResponseNorm) Run(c *op.Call) error {
	x := c.In(0)
	if !x.DType().IsFloat() {
		return kit.UnsupportedType(x.DType())
	}
	if min(o.Before, o.After) < 0 {
		return errors.New("the window's size must be positive")
	}
	l, y := kit.LinesAlong(x.Shape(), -1), c.Alloc(tensor.Float32, x.Shape()...)
	if x.Len() > 0 {
		o.Before, o.After = min(o.Before, l.Length), min(o.After, l.Length)
		squares := c.Alloc(tensor.Float32, l.Outer, o.Before+l.Length+o.After)
		kit.RunJob(c, l.Outer, 100+l.Length*o.channelCost(), responseJob{o, kit.Raw[float32](y), kit.AsFloat32(c, x), kit.Raw[float32](squares), l.Length, kit.NewPoller(c)})
	}
	c.Set(0, kit.AsType(c, y, x.DType()))
	return nil
}

func (o ResponseNorm) channelCost() int { return 2 + (o.Before+o.After)/16 }

// responseJob's items are pixels.
type responseJob struct {
	ResponseNorm
	dst, src, squares []float32
	channels          int
	poller            kit.Poller
}

func (j responseJob) Run(lo, hi int) {
	padded := j.Before + j.channels + j.After
	window := kernels.Pooling{Pixels: 1, Rows: 1, Columns: j.Before + 1 + j.After, ColumnStep: 1}
	for pixel := lo; pixel < hi; pixel++ {
		dst, src := j.dst[pixel*j.channels:][:j.channels], j.src[pixel*j.channels:][:j.channels]
		squares := j.squares[lo*padded:][:padded]
		clear(squares)
		kernels.OpMul.Each(squares[j.Before:][:j.channels], src, src)
		for first, end := range j.poller.Spans(j.channels, j.channelCost()) {
			window.Channels = end - first
			window.Sum(dst[first:], squares[first:], j.Alpha)
		}
		kernels.OpAdd.EachWith(dst, dst, j.Bias)
		kernels.FnLog.Map(dst, dst, 0, 0)
		kernels.OpMul.EachWith(dst, dst, -j.Beta)
		kernels.FnExp.Map(dst, dst, 0, 0)
		kernels.OpMul.Each(dst, dst, src)
	}
}
