package array

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// Reshape shows x under another shape, in which one -1 stands for the rest. Inputs: x, shape.
type Reshape struct {
	CopyZeros bool // a 0 stands for x's dimension at that place
}

func (Reshape) Spec() graph.Spec { return graph.Spec{Name: "Reshape", Inputs: 2, Outputs: 1} }

func (o Reshape) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	shape, ok := kit.KnownInts(in[1])
	if !ok {
		return kit.One(kit.DescribeRank(x.DType, kit.KnownCount(in[1])))
	}
	// Dimensions that are copied cancel out, whether they are known or not.
	from, to := slices.Clone(x.Shape), slices.Clone(shape)
	for i, dim := range shape {
		switch {
		case dim == 0 && o.CopyZeros:
			shape[i], to[i] = x.Dim(i), 1
			if i < len(from) {
				from[i] = 1
			}
		case dim < 0:
			shape[i] = -1
		}
	}
	if rest := slices.Index(to, -1); rest >= 0 && x.Ranked {
		to[rest] = 1
		if whole, part := kit.DimProduct(from...), kit.DimProduct(to...); whole >= 0 && part > 0 {
			shape[rest] = whole / part
		}
	}
	return kit.One(graph.Describe(x.DType, shape...))
}

func (o Reshape) Run(c *op.Call) error {
	var room kit.Dims
	x, shape := c.In(0), kit.AppendInts(room[:0], c.In(1))
	// As in Infer, copied dimensions cancel out. So a -1 beside an empty batch still has a value.
	rest, whole, part := -1, 1, 1
	for i, dim := range x.Shape() {
		if !o.CopyZeros || i >= len(shape) || shape[i] != 0 {
			whole *= dim
		}
	}
	for i, dim := range shape {
		switch {
		case dim == 0 && o.CopyZeros && i < x.Rank():
			shape[i] = x.Shape()[i]
		case dim == -1 && rest < 0:
			rest = i
		case dim < 0 || dim == 0 && o.CopyZeros:
			return cannotReshape(c)
		case dim > 0:
			part = kit.DimProduct(part, dim)
		}
	}
	if rest >= 0 {
		if !o.CopyZeros && slices.Contains(shape, 0) {
			whole = productOfNonZero(x.Shape())
		}
		shape[rest] = whole / part
	}
	if part < 0 || kit.DimProduct(shape...) != x.Len() {
		return cannotReshape(c)
	}
	c.Set(0, c.View(x, 0, shape...))
	return nil
}

func productOfNonZero(shape []int) int {
	product := 1
	for _, dim := range shape {
		product *= max(dim, 1)
	}
	return product
}

func cannotReshape(c *op.Call) error {
	return kit.Misfit("cannot reshape %d elements to %v", c.In(0).Len(), kit.AppendInts(nil, c.In(1)))
}

// Flatten shows x as a matrix, with the dimensions before Axis as its rows. Axis may equal the rank.
type Flatten struct{ Axis int }

func (Flatten) Spec() graph.Spec { return graph.Spec{Name: "Flatten", Inputs: 1, Outputs: 1} }

func (o Flatten) Infer(in []graph.Desc) []graph.Desc {
	shape, err := o.shape(nil, in[0].Shape)
	if err != nil || !in[0].Ranked {
		return kit.One(kit.DescribeRank(in[0].DType, 2))
	}
	return kit.One(graph.Describe(in[0].DType, shape...))
}

func (o Flatten) Run(c *op.Call) error {
	var room kit.Dims
	c.Set(0, c.View(c.In(0), 0, op.Must(o.shape(room[:0], c.In(0).Shape()))...))
	return nil
}

func (o Flatten) shape(to, from []int) ([]int, error) {
	axis, ok := kit.KnownAxis(o.Axis, len(from))
	if !ok && o.Axis != len(from) {
		return nil, fmt.Errorf("axis %d is out of range for rank %d", o.Axis, len(from))
	}
	return append(to, kit.DimProduct(from[:axis]...), kit.DimProduct(from[axis:]...)), nil
}

// ExpandDims inserts dimensions of 1. Inputs: x, and their axes in the result, as a scalar or a vector.
type ExpandDims struct{}

func (ExpandDims) Spec() graph.Spec { return graph.Spec{Name: "ExpandDims", Inputs: 2, Outputs: 1} }

func (ExpandDims) Infer(in []graph.Desc) []graph.Desc {
	x, added := in[0], kit.KnownCount(in[1])
	if !x.Ranked || added < 0 {
		return kit.OnlyType(x.DType)
	}
	axes, ok := kit.KnownInts(in[1])
	if !ok {
		return kit.One(kit.DescribeRank(x.DType, x.Rank()+added))
	}
	shape, err := expandedShape(nil, x.Shape, axes)
	return kit.DescribeShape(x.DType, shape, err)
}

func (ExpandDims) Run(c *op.Call) error {
	var room, axes kit.Dims
	c.Set(0, c.View(c.In(0), 0, op.Must(expandedShape(room[:0], c.In(0).Shape(), kit.AppendInts(axes[:0], c.In(1))))...))
	return nil
}

func expandedShape(to, from, axes []int) ([]int, error) {
	rank := len(from) + len(axes)
	if err := kit.ResolveAxes(axes, rank); err != nil {
		return nil, err
	}
	for axis := range rank {
		if slices.Contains(axes, axis) {
			to = append(to, 1)
		} else {
			to, from = append(to, from[0]), from[1:]
		}
	}
	return to, nil
}

// Squeeze removes dimensions of 1. Inputs: x, and optionally their axes. With no axes it removes them all.
type Squeeze struct{}

func (Squeeze) Spec() graph.Spec {
	return graph.Spec{Name: "Squeeze", Inputs: 1, Optional: 1, Outputs: 1}
}

func (Squeeze) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	axes, ok := kit.OptionalKnownInts(in, 1)
	if !ok && kit.KnownCount(in[1]) == 1 && x.Ranked {
		return kit.One(kit.DescribeRank(x.DType, x.Rank()-1))
	}
	if !ok || !x.Ranked || len(axes) == 0 && !x.Static() {
		return kit.OnlyType(x.DType)
	}
	shape, err := squeezedShape(nil, x.Shape, axes)
	return kit.DescribeShape(x.DType, shape, err)
}

func (Squeeze) Run(c *op.Call) error {
	var room, axes kit.Dims
	c.Set(0, c.View(c.In(0), 0, op.Must(squeezedShape(room[:0], c.In(0).Shape(), kit.AppendOptionalInts(axes[:0], c.In(1))))...))
	return nil
}

func squeezedShape(to, from, axes []int) ([]int, error) {
	for i := range axes { // one at a time, since an axis may be named twice
		if err := kit.ResolveAxes(axes[i:i+1], len(from)); err != nil {
			return nil, err
		}
	}
	for axis, dim := range from {
		switch named := slices.Contains(axes, axis); {
		case named && dim != 1 && dim >= 0:
			return nil, kit.Misfit("cannot squeeze axis %d, whose length is %d", axis, dim)
		case !named && (len(axes) > 0 || dim != 1):
			to = append(to, dim)
		}
	}
	return to, nil
}
