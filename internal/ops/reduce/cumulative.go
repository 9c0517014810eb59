package reduce

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// Cumulative gives the running sums, or products, of x along an axis. Inputs: x, axis.
type Cumulative struct {
	Product   bool
	Exclusive bool // leave each element out of its own result
	Reverse   bool
}

func (Cumulative) Spec() graph.Spec {
	return graph.Spec{Name: "Cumulative", Inputs: 2, Outputs: 1, Widen: true}
}

func (Cumulative) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Cumulative) Run(c *op.Call) error {
	accumulateFor(c.In(0).DType())(c, o)
	return nil
}

var accumulateFor = kit.ByNumberType(
	accumulate[float32], accumulate[float64],
	accumulate[int8], accumulate[int16], accumulate[int32], accumulate[int64],
	accumulate[uint8], accumulate[uint16], accumulate[uint32], accumulate[uint64],
)

func accumulate[T kit.Number](c *op.Call, o Cumulative) {
	x := c.In(0)
	outer, length, inner := kit.SplitAtAxis(x.Shape(), kit.AxisOf(kit.IntOf(c.In(1)), x.Rank()))
	src, dst := op.Values[T](x), op.Values[T](c.OutputOver(0, x.DType(), x.Shape(), 0))
	if len(src) == 0 {
		return
	}
	run := kit.NewPoller(c)
	c.Parallel(outer*inner, length, func(lo, hi int) {
		p := run
		for line := lo; line < hi; line++ {
			at, step := line/inner*length*inner+line%inner, inner
			if o.Reverse {
				at, step = at+(length-1)*inner, -inner
			}
			var total T
			if o.Product {
				total = 1
			}
			for from, to := range p.Spans(length, 2) {
				total = accumulateLine(o, dst, src, at+from*step, step, to-from, total)
			}
		}
	})
}

// accumulateLine goes on from a total through count elements, which lie step apart.
func accumulateLine[T kit.Number](o Cumulative, dst, src []T, at, step, count int, total T) T {
	for range count {
		before := total
		if o.Product {
			total *= src[at]
		} else {
			total += src[at]
		}
		dst[at] = total
		if o.Exclusive {
			dst[at] = before
		}
		at += step
	}
	return total
}
