package reduce

import (
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ArgReduce gives the int64 index of the greatest element along an axis. Inputs: x, axis.
type ArgReduce struct {
	Least    bool
	Last     bool // a tie goes to the highest index
	SkipNaN  bool // otherwise a line that starts with NaN gives 0
	KeepDims bool
}

func (ArgReduce) Spec() graph.Spec {
	return graph.Spec{Name: "ArgReduce", Inputs: 2, Outputs: 1, Widen: true}
}

func (o ArgReduce) Infer(in []graph.Desc) []graph.Desc {
	out := Reduce{KeepDims: o.KeepDims}.Infer(in)[0].As(tensor.Int64)
	if !out.Ranked && in[0].Rank() > 0 {
		out = graph.Describe(tensor.Int64, slices.Repeat([]int{-1}, in[0].Rank()-1)...)
	}
	return kit.One(out)
}

func (ArgReduce) Cost(in, _ []graph.Desc) float64 { return op.Elements(in[0]) }

func (o ArgReduce) Run(c *op.Call) error {
	x := kit.AsType(c, c.In(0), ReduceMax.accumulatesIn(c.In(0).DType()))
	axis := kit.AxisOf(kit.IntOf(c.In(1)), x.Rank())
	l := kit.LinesAlong(x.Shape(), axis)
	if l.Length == 0 && l.Count() > 0 {
		return errors.New("the axis is empty")
	}
	var room kit.Dims
	shape := append(room[:0], x.Shape()[:axis]...)
	if o.KeepDims {
		shape = append(shape, 1)
	}
	y := c.Output(0, tensor.Int64, append(shape, x.Shape()[axis+1:]...)...)
	findExtremesFor(x.DType())(c, o, op.Values[int64](y), x, l)
	return nil
}

var findExtremesFor = kit.ByNumberType(
	findExtremes[float32], findExtremes[float64],
	findExtremes[int8], findExtremes[int16], findExtremes[int32], findExtremes[int64],
	findExtremes[uint8], findExtremes[uint16], findExtremes[uint32], findExtremes[uint64],
)

func findExtremes[T kit.Number](c *op.Call, o ArgReduce, dst []int64, x *tensor.Tensor, l kit.AxisLines) {
	src, p := op.Values[T](x), kit.NewPoller(c)
	if c.Small(len(src)) {
		indexExtremes(p, o, dst, src, l, 0, len(dst))
		return
	}
	c.Parallel(len(dst), l.Length, func(lo, hi int) { indexExtremes(p, o, dst, src, l, lo, hi) })
}

func indexExtremes[T kit.Number](p kit.Poller, o ArgReduce, dst []int64, src []T, l kit.AxisLines, lo, hi int) {
	for line := lo; line < hi; line++ {
		values := src[l.Start(line):]
		if row, ok := any(values).([]float32); ok && l.Inner == 1 && l.Length >= shortestForVectors && l.Length <= kit.MostUnpolled && !o.Least && !o.Last {
			dst[line] = int64(slices.Index(row[:l.Length], kernels.Max(row[:l.Length])))
			if dst[line] >= 0 { // else there is a NaN
				continue
			}
		}
		best, index := values[0], 0
		for i := 1; o.SkipNaN && i < l.Length && math.IsNaN(float64(best)); i++ {
			if v := values[i*l.Inner]; !math.IsNaN(float64(v)) {
				best, index = v, i
			}
		}
		for i := index + 1; i < l.Length; {
			p.Spend(min(l.Length-i, kit.PollInterval))
			for end := min(i+kit.PollInterval, l.Length); i < end; i++ {
				if v := values[i*l.Inner]; !o.Least && v > best || o.Least && v < best || o.Last && v == best {
					best, index = v, i
				}
			}
		}
		dst[line] = int64(index)
	}
}

// Hardmax gives 1 for the first greatest element of each line along an axis, and 0 for the others.
type Hardmax struct {
	Axis     int
	Trailing bool // treat Axis and all axes after it as one
}

func (Hardmax) Spec() graph.Spec {
	return graph.Spec{Name: "Hardmax", Inputs: 1, Outputs: 1, Widen: true}
}

func (Hardmax) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Hardmax) Run(c *op.Call) error {
	x := c.In(0)
	l := kit.LinesAlong(x.Shape(), o.Axis)
	if o.Trailing {
		l = l.ThroughLast()
	}
	marks := c.Alloc(tensor.Uint8, x.Shape()...)
	if x.Len() > 0 {
		indices, set := op.Values[int64](c.Alloc(tensor.Int64, l.Count())), op.Values[uint8](marks)
		findExtremesFor(x.DType())(c, ArgReduce{}, indices, x, l)
		clear(set)
		for line, index := range indices {
			set[l.Start(line)+int(index)*l.Inner] = 1
		}
	}
	c.Set(0, kit.AsType(c, marks, x.DType()))
	return nil
}
