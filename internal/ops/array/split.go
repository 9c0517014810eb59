package array

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Split cuts x into N parts along an axis. Inputs: x, axis, and optionally the parts' sizes, of which one may be -1.
// Without sizes the parts are equal.
type Split struct {
	N         int
	ShortLast bool // equal parts need not divide the axis: the last is shorter
}

func (o Split) Spec() graph.Spec {
	return graph.Spec{Name: "Split", Inputs: 2, Optional: 1, Outputs: o.N}
}

func (o Split) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	axis, ok := kit.ConstantAxis(in[1], x.Rank())
	if !ok {
		return slices.Repeat(kit.One(kit.DescribeRank(x.DType, x.Rank())), o.N)
	}
	sizes, known := kit.OptionalKnownInts(in, 2)
	if known && x.Shape[axis] >= 0 {
		sizes, _ = o.sizes(sizes, x.Shape[axis]) // none, if they are wrong
	}
	parts := make([]graph.Desc, o.N)
	for i := range parts {
		parts[i] = graph.Describe(x.DType, x.Shape...)
		parts[i].Shape[axis] = -1
		if i < len(sizes) {
			parts[i].Shape[axis] = max(sizes[i], -1)
		}
	}
	return parts
}

func (o Split) Run(c *op.Call) error {
	var given, room kit.Dims
	x := c.In(0)
	axis, shape := kit.AxisOf(kit.IntOf(c.In(1)), x.Rank()), append(room[:0], x.Shape()...)
	start := 0
	for i, size := range op.Must(o.sizes(kit.AppendOptionalInts(given[:0], c.In(2)), shape[axis])) {
		shape[axis] = size
		c.Set(i, PartAlong(c, x, axis, start, size, shape))
		start += size
	}
	return nil
}

// sizes completes the given sizes, if any, in place.
func (o Split) sizes(sizes []int, length int) ([]int, error) {
	if len(sizes) == 0 {
		if o.N == 0 || length%o.N != 0 && !o.ShortLast {
			return nil, kit.Misfit("cannot split a length of %d into %d equal parts", length, o.N)
		}
		each := (length + o.N - 1) / o.N
		for i := range o.N {
			sizes = append(sizes, max(min(each, length-i*each), 0))
		}
		return sizes, nil
	}
	rest, left, valid := -1, length, len(sizes) == o.N
	for i, size := range sizes {
		if size == -1 && rest < 0 {
			rest = i
		} else {
			valid, left = valid && size >= 0 && size <= left, left-size
		}
	}
	if !valid || rest < 0 && left != 0 {
		return nil, kit.Misfit("sizes %s do not split a length of %d into %d parts", kit.FormatInts(sizes), length, o.N)
	}
	if rest >= 0 {
		sizes[rest] = left
	}
	return sizes, nil
}

// PartAlong returns a range of one axis of x, under the given shape.
func PartAlong(c *op.Call, x *tensor.Tensor, axis, start, size int, shape []int) *tensor.Tensor {
	outer, length, inner := kit.SplitAtAxis(x.Shape(), axis)
	return kit.ReadStrided(c, x, start*inner, []kit.StridedDim{{Count: outer, From: length * inner}, {Count: size * inner, From: 1}}, shape)
}

// Unpack gives the N slices of x along an axis, without that axis.
type Unpack struct{ N, Axis int }

func (o Unpack) Spec() graph.Spec { return graph.Spec{Name: "Unpack", Inputs: 1, Outputs: o.N} }

func (o Unpack) Infer(in []graph.Desc) []graph.Desc {
	each := graph.Desc{DType: in[0].DType}
	if axis, ok := kit.KnownAxis(o.Axis, in[0].Rank()); ok {
		each = graph.Describe(each.DType, slices.Concat(in[0].Shape[:axis], in[0].Shape[axis+1:])...)
	}
	return slices.Repeat(kit.One(each), o.N)
}

func (o Unpack) Run(c *op.Call) error {
	x := c.In(0)
	axis := kit.AxisOf(o.Axis, x.Rank())
	if x.Shape()[axis] != o.N {
		return kit.Misfit("axis %d has length %d, not %d", axis, x.Shape()[axis], o.N)
	}
	var room kit.Dims
	shape := append(append(room[:0], x.Shape()[:axis]...), x.Shape()[axis+1:]...)
	for i := range o.N {
		c.Set(i, PartAlong(c, x, axis, i, 1, shape))
	}
	return nil
}
