package sparse

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SparseSplit cuts a sparse tensor into N along an axis. The first parts are one longer if it does not divide evenly.
// Inputs: the axis, and the tensor's three. Outputs: all the parts' indices, all their values, all their shapes.
type SparseSplit struct{ N int }

func (o SparseSplit) Spec() graph.Spec {
	return graph.Spec{Name: "SparseSplit", Inputs: 4, Outputs: 3 * o.N}
}

func (o SparseSplit) Infer(in []graph.Desc) (out []graph.Desc) {
	for _, d := range kit.DescribeSparse(in[2].DType, in[1].Dim(1)) {
		out = append(out, slices.Repeat(kit.One(d), o.N)...)
	}
	return out
}

func (o SparseSplit) Run(c *op.Call) error {
	size := slices.Clone(kit.WideIndices(c, c.In(3)))
	axis, start := kit.AxisOf(kit.IntOf(c.In(0)), len(size)), make([]int64, len(size))
	length, parts := size[axis], int64(o.N)
	if parts < 1 || parts > length {
		return fmt.Errorf("cannot split a length of %d into %d", length, parts)
	}
	for part := range o.N {
		size[axis] = (length + parts - 1 - int64(part)) / parts
		for i, t := range c.ApplyAll(SparseSlice{}, c.In(1), c.In(2), c.In(3), tensor.Vector(start...), tensor.Vector(size...)) {
			c.Set(i*o.N+part, t)
		}
		start[axis] += size[axis]
	}
	return nil
}
