package indexing

import (
	"cmp"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// OneHot gives, along a new axis, on at each index and off elsewhere. Inputs: indices, the axis's length, on, off.
type OneHot struct {
	Axis    int
	FromEnd bool // negative indices count from the end, rather than match nothing
}

func (OneHot) Spec() graph.Spec { return graph.Spec{Name: "OneHot", Inputs: 4, Outputs: 1} }

func (o OneHot) Infer(in []graph.Desc) []graph.Desc {
	indices, dtype := in[0], in[2].DType
	axis, ok := kit.KnownAxis(o.Axis, indices.Rank()+1)
	if !ok {
		return kit.OnlyType(dtype)
	}
	return kit.One(graph.Describe(dtype, slices.Insert(slices.Clone(indices.Shape), axis, kit.DescribeFromShape(dtype, in[1]).Dim(0))...))
}

func (o OneHot) Run(c *op.Call) error {
	var room kit.Dims
	from, depth, on, off := c.In(0).Shape(), kit.IntOf(c.In(1)), kit.SingleElement(c.In(2)), kit.SingleElement(c.In(3))
	kit.SameTypes(on, off)
	axis := kit.AxisOf(o.Axis, len(from)+1)
	result := kit.FillTensor(c, c.Output(0, on.DType(), append(append(append(room[:0], from[:axis]...), depth), from[axis:]...)...), off)
	inner, p := from[axis:].Len(), kit.NewPoller(c)
	for i, index := range kit.WideIndices(c, c.In(0)) {
		p.Spend(kit.ScatteredCost)
		if index < 0 && o.FromEnd {
			index += int64(depth)
		}
		if index >= 0 && index < int64(depth) {
			kit.CopyByType(result, (i/inner*depth+int(index))*inner+i%inner, on, 0, nil)
		}
	}
	return nil
}

// NonZero gives the coordinates of x's elements that are not zero, as an int64 matrix with a row for each element.
type NonZero struct {
	// ByAxis gives a row for each axis instead, and takes a scalar as a vector.
	ByAxis bool
}

func (NonZero) Spec() graph.Spec { return graph.Spec{Name: "NonZero", Inputs: 1, Outputs: 1} }

func (o NonZero) Infer(in []graph.Desc) []graph.Desc {
	if rank := in[0].Rank(); o.ByAxis {
		return kit.One(graph.Describe(tensor.Int64, cmp.Or(rank, 1), -1))
	}
	return kit.One(graph.Describe(tensor.Int64, -1, in[0].Rank()))
}

func (o NonZero) Run(c *op.Call) error {
	shape, flags := c.In(0).Shape(), nonZeroFlags(c, c.In(0))
	if o.ByAxis && len(shape) == 0 {
		shape = tensor.Shape{1}
	}
	count := 0
	for _, flag := range flags {
		count += int(flag)
	}
	rows, columns, elementStep, axisStep := count, len(shape), len(shape), 1
	if o.ByAxis {
		rows, columns, elementStep, axisStep = len(shape), count, 1, count
	}
	coordinates, at := op.Values[int64](c.Output(0, tensor.Int64, rows, columns)), 0
	if len(coordinates) == 0 {
		return nil
	}
	p := kit.NewPoller(c)
	for offset, flag := range flags {
		if flag == 0 {
			continue
		}
		p.Spend(kit.ScatteredCost * len(shape))
		for axis := len(shape) - 1; axis > 0; axis-- {
			coordinates[at+axis*axisStep], offset = int64(offset%shape[axis]), offset/shape[axis]
		}
		coordinates[at] = int64(offset)
		at += elementStep
	}
	return nil
}

// nonZeroFlags has a 1 for each element that is not zero, and a 0 for the others.
func nonZeroFlags(c *op.Call, x *tensor.Tensor) []byte {
	if !x.DType().IsComplex() {
		return kit.AsType(c, x, tensor.Bool).Bytes()
	}
	flags := c.Alloc(tensor.Bool, x.Len())
	for i, v := range op.Values[complex128](kit.AsType(c, x, tensor.Complex128)) {
		kit.Raw[bool](flags)[i] = v != 0
	}
	return flags.Bytes()
}

// InvertPermutation gives the vector y for which y[x[i]] is i.
type InvertPermutation struct{}

func (InvertPermutation) Spec() graph.Spec {
	return graph.Spec{Name: "InvertPermutation", Inputs: 1, Outputs: 1}
}

func (InvertPermutation) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (InvertPermutation) Run(c *op.Call) error {
	x := c.In(0)
	result := c.Alloc(tensor.Int64, x.Shape()...)
	inverse, p := op.Values[int64](result), kit.NewPoller(c)
	kit.FillRun(inverse, -1)
	for i, index := range kit.CheckedIndices(c, x, x.Len(), false) {
		p.Spend(kit.ScatteredCost)
		if inverse[index] >= 0 {
			return kit.Misfit("%d occurs twice", index)
		}
		inverse[index] = int64(i)
	}
	c.Set(0, kit.AsType(c, result, x.DType()))
	return nil
}

// UnravelIndex turns offsets into coordinates, with a row for each axis. Inputs: the offsets, the shape.
type UnravelIndex struct{}

func (UnravelIndex) Spec() graph.Spec { return graph.Spec{Name: "UnravelIndex", Inputs: 2, Outputs: 1} }

func (UnravelIndex) Infer(in []graph.Desc) []graph.Desc {
	if !in[0].Ranked {
		return kit.OnlyType(in[0].DType)
	}
	return kit.One(graph.Describe(in[0].DType, append([]int{kit.KnownCount(in[1])}, in[0].Shape...)...))
}

func (UnravelIndex) Run(c *op.Call) error {
	x, shape := c.In(0), kit.AppendShapeInput(nil, c.In(1))
	result := c.Alloc(tensor.Int64, append([]int{len(shape)}, x.Shape()...)...)
	coordinates, p := op.Values[int64](result), kit.NewPoller(c)
	for i, offset := range kit.CheckedIndices(c, x, tensor.Shape(shape).Len(), false) {
		p.Spend(kit.ScatteredCost * len(shape))
		for axis, dim := range slices.Backward(shape) {
			coordinates[axis*x.Len()+i], offset = offset%int64(dim), offset/int64(dim)
		}
	}
	c.Set(0, kit.AsType(c, result, x.DType()))
	return nil
}
