package array

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Reverse flips x along some axes. Inputs: x, and the axes or a bool for each axis.
type Reverse struct{}

func (Reverse) Spec() graph.Spec { return graph.Spec{Name: "Reverse", Inputs: 2, Outputs: 1} }

func (Reverse) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (Reverse) Run(c *op.Call) error {
	var axisRoom kit.Dims
	x, axes := c.In(0), axisRoom[:0]
	if c.In(1).DType() != tensor.Bool {
		axes = kit.AppendInts(axes, c.In(1))
	} else if c.In(1).Len() != x.Rank() {
		return fmt.Errorf("want a bool for each of %d axes, got %d", x.Rank(), c.In(1).Len())
	} else {
		for axis, flip := range op.Values[bool](c.In(1)) {
			if flip {
				axes = append(axes, axis)
			}
		}
	}
	op.Check(kit.ResolveAxes(axes, x.Rank()))
	var room kit.StridedDims
	walk, at := kit.AppendStridedDims(room[:0], x.Shape()), 0
	for _, axis := range axes {
		at += (walk[axis].Count - 1) * walk[axis].From
		walk[axis].From *= -1
	}
	c.Set(0, kit.ReadStrided(c, x, at, walk, x.Shape()))
	return nil
}

// ReverseSequence flips the start of each sequence in a batch. Inputs: x, and how much to flip of each.
type ReverseSequence struct{ BatchAxis, TimeAxis int }

func (ReverseSequence) Spec() graph.Spec {
	return graph.Spec{Name: "ReverseSequence", Inputs: 2, Outputs: 1}
}

func (ReverseSequence) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o ReverseSequence) Run(c *op.Call) error {
	x, lengths, axes := c.In(0), kit.WideIndices(c, c.In(1)), []int{o.BatchAxis, o.TimeAxis}
	op.Check(kit.ResolveAxes(axes, x.Rank()))
	batch, time := axes[0], axes[1]
	if len(lengths) != x.Shape()[batch] {
		return kit.Misfit("there are %d lengths for a batch of %d", len(lengths), x.Shape()[batch])
	}
	result := c.Output(0, x.DType(), x.Shape()...)
	kit.CopyRange(c, result, 0, x, 0, x.Len())
	var room kit.StridedDims
	p := kit.NewPoller(c)
	for i, length := range lengths {
		p.Spend(kit.FormulaCost + x.Len()/len(lengths))
		if length < 0 || length > int64(x.Shape()[time]) {
			return kit.Misfit("length %d is out of range for %d steps", length, x.Shape()[time])
		}
		walk := kit.AppendStridedDims(room[:0], x.Shape())
		first, step := i*walk[batch].To, walk[time].To
		walk[batch].Count, walk[time] = 1, kit.StridedDim{Count: int(length), From: -step, To: step}
		kit.CopyStrided(c, result, first, x, first+(int(length)-1)*step, walk)
	}
	return nil
}

// Roll shifts x along some axes, and brings what falls off the end round to the start. Inputs: x, shifts, axes.
type Roll struct{}

func (Roll) Spec() graph.Spec { return graph.Spec{Name: "Roll", Inputs: 3, Outputs: 1} }

func (Roll) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (Roll) Run(c *op.Call) error {
	var shiftRoom, axisRoom kit.Dims
	x, shifts, axes := c.In(0), kit.AppendInts(shiftRoom[:0], c.In(1)), kit.AppendInts(axisRoom[:0], c.In(2))
	if len(shifts) != len(axes) {
		return errors.New("shifts and axes differ in length")
	}
	totals := make([]int, x.Rank()) // an axis may be named any number of times
	for i, axis := range axes {
		axis = kit.AxisOf(axis, x.Rank())
		if x.Len() > 0 {
			length := x.Shape()[axis]
			totals[axis] = (totals[axis] + shifts[i]%length + length) % length
		}
	}
	for axis, shift := range totals {
		if shift == 0 {
			continue
		}
		outer, length, inner := kit.SplitAtAxis(x.Shape(), axis)
		rolled, row, tail := c.Alloc(x.DType(), x.Shape()...), length*inner, shift*inner
		kit.CopyStrided(c, rolled, 0, x, row-tail, []kit.StridedDim{{Count: outer, From: row, To: row}, {Count: tail, From: 1, To: 1}})
		kit.CopyStrided(c, rolled, tail, x, 0, []kit.StridedDim{{Count: outer, From: row, To: row}, {Count: row - tail, From: 1, To: 1}})
		x = rolled
	}
	c.Set(0, x)
	return nil
}
