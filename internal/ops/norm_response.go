package ops

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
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

func (ResponseNorm) Infer(in []graph.Desc) []graph.Desc { return one(in[0].Like()) }

func (ResponseNorm) Cost(in, _ []graph.Desc) float64 { return 40 * op.Elements(in[0]) }

func (o ResponseNorm) Run(c *op.Call) error {
	x := c.In(0)
	if !x.DType().IsFloat() {
		return unsupportedType(x.DType())
	}
	if min(o.Before, o.After) < 0 {
		return errors.New("the window's size must be positive")
	}
	l, y := linesAlong(x.Shape(), -1), c.Alloc(tensor.Float32, x.Shape()...)
	if x.Len() > 0 {
		o.Before, o.After = min(o.Before, l.length), min(o.After, l.length)
		squares := c.Alloc(tensor.Float32, l.outer, o.Before+l.length+o.After)
		runJob(c, l.outer, 100+l.length*o.channelCost(), responseJob{o, raw[float32](y), asFloat32(c, x), raw[float32](squares), l.length, paceOf(c)})
	}
	c.Set(0, inType(c, y, x.DType()))
	return nil
}

func (o ResponseNorm) channelCost() int { return 2 + (o.Before+o.After)/16 }

// responseJob's items are pixels.
type responseJob struct {
	ResponseNorm
	dst, src, squares []float32
	channels          int
	pace              pace
}

func (j responseJob) run(lo, hi int) {
	padded := j.Before + j.channels + j.After
	window := kernels.Pooling{Pixels: 1, Rows: 1, Columns: j.Before + 1 + j.After, ColumnStep: 1}
	for pixel := lo; pixel < hi; pixel++ {
		dst, src := j.dst[pixel*j.channels:][:j.channels], j.src[pixel*j.channels:][:j.channels]
		squares := j.squares[lo*padded:][:padded]
		clear(squares)
		kernels.OpMul.Each(squares[j.Before:][:j.channels], src, src)
		for first, end := range j.pace.spans(j.channels, j.channelCost()) {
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
