package array

import (
	"cmp"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Concat joins tensors along an axis. Inputs: the tensors, then axis.
// An empty vector joins tensors of any rank, as in PyTorch's exports. So does any tensor of length zero along the axis,
// whatever its other dimensions, as an empty cache does in ONNX Runtime.
type Concat struct{}

func (Concat) Spec() graph.Spec {
	return graph.Spec{Name: "Concat", Inputs: 2, Optional: graph.Many, Outputs: 1}
}

func (Concat) Infer(in []graph.Desc) []graph.Desc {
	parts := in[:len(in)-1]
	dtype, rank := sharedTypeAndRank(parts)
	if rank == 1 && slices.ContainsFunc(parts, func(d graph.Desc) bool { return !d.Ranked }) &&
		!slices.ContainsFunc(parts, func(d graph.Desc) bool { return d.Dim(0) > 0 }) {
		rank = -1 // the vectors may all be empty
	}
	result := kit.DescribeRank(dtype, rank)
	axis, ok := kit.ConstantAxis(in[len(in)-1], result.Rank())
	if !ok {
		return kit.One(result)
	}
	length := 0
	for _, part := range parts {
		if part.Ranked && part.Rank() < rank {
			continue
		}
		if length < 0 || part.Dim(axis) < 0 {
			length = -1
		} else {
			length += part.Dim(axis)
		}
	}
	for i := range result.Shape {
		result.Shape[i] = sharedDim(parts, axis, i)
	}
	result.Shape[axis] = max(length, -1)
	return kit.One(result)
}

// sharedDim is dimension i of the parts. One that may have no length along the axis settles it only if all agree.
func sharedDim(parts []graph.Desc, axis, i int) int {
	dim, agree := -1, true
	for _, part := range parts {
		if part.Dim(axis) > 0 && part.Dim(i) >= 0 {
			return part.Dim(i)
		}
		if part.Rank() != 1 || part.Dim(0) != 0 {
			agree = agree && part.Dim(i) >= 0 && (dim < 0 || dim == part.Dim(i))
			dim = part.Dim(i)
		}
	}
	if !agree {
		return -1
	}
	return dim
}

func sharedTypeAndRank(parts []graph.Desc) (dtype tensor.DType, rank int) {
	rank = -1
	for _, part := range parts {
		dtype, rank = cmp.Or(dtype, part.DType), max(rank, part.Rank())
	}
	return dtype, rank
}

func (Concat) Run(c *op.Call) error {
	parts := c.Inputs()[:len(c.Inputs())-1]
	first := parts[0]
	for _, part := range parts {
		if part.Rank() > first.Rank() {
			first = part
		}
	}
	var room kit.Dims
	axis := kit.AxisOf(kit.IntOf(c.In(len(parts))), first.Rank())
	for _, part := range parts {
		if part.Rank() == first.Rank() && first.Shape()[axis] == 0 && part.Shape()[axis] > 0 {
			first = part
		}
	}
	shape := append(room[:0], first.Shape()...)
	shape[axis] = 0
	for _, part := range parts {
		kit.SameTypes(first, part)
		if part.Rank() == 1 && part.Len() == 0 || part.Rank() == len(shape) && part.Shape()[axis] == 0 {
			continue
		}
		if s := part.Shape(); len(s) != len(shape) || !s[:axis].Equal(shape[:axis]) || !s[axis+1:].Equal(shape[axis+1:]) {
			return kit.Misfit("shapes %s and %s differ outside axis %d", first.Shape(), s, axis)
		}
		shape[axis] += part.Shape()[axis]
	}
	c.Set(0, JoinParts(c, parts, axis, shape))
	return nil
}

// JoinParts lays the parts side by side in a tensor of the given shape, which they match before axis.
func JoinParts(c *op.Call, parts []*tensor.Tensor, axis int, shape tensor.Shape) *tensor.Tensor {
	total := op.Must(shape.Count())
	for _, part := range parts {
		if part.Len() == total {
			return c.View(part, 0, shape...)
		}
	}
	result, rows, at := c.Alloc(parts[0].DType(), shape...), shape[:axis].Len(), 0
	if rows == 1 && result.DType().IsPlain() && c.Small(kit.MovingCost(total, result.DType())) {
		for _, part := range parts {
			at += copy(result.Bytes()[at:], part.Bytes())
		}
		return result
	}
	for _, part := range parts {
		width := part.Len() / rows
		kit.CopyStrided(c, result, at, part, 0, []kit.StridedDim{{Count: rows, From: width, To: total / rows}, {Count: width, From: 1, To: 1}})
		at += width
	}
	return result
}

// Pack stacks tensors of one shape along a new axis.
type Pack struct{ Axis int }

func (Pack) Spec() graph.Spec {
	return graph.Spec{Name: "Pack", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

func (o Pack) Infer(in []graph.Desc) []graph.Desc {
	each := kit.DescribeRank(sharedTypeAndRank(in))
	axis, ok := kit.KnownAxis(o.Axis, each.Rank()+1)
	if !ok {
		return kit.OnlyType(each.DType)
	}
	for _, part := range in {
		for i := range each.Shape {
			each.Shape[i] = max(each.Shape[i], part.Dim(i))
		}
	}
	return kit.One(graph.Describe(each.DType, slices.Insert(each.Shape, axis, len(in))...))
}

func (o Pack) Run(c *op.Call) error {
	parts, each := c.Inputs(), c.In(0).Shape()
	for _, part := range parts {
		kit.SameTypes(parts[0], part)
		if !part.Shape().Equal(each) {
			return kit.Misfit("shapes %s and %s differ", each, part.Shape())
		}
	}
	var room kit.Dims
	axis := kit.AxisOf(o.Axis, len(each)+1)
	c.Set(0, JoinParts(c, parts, axis, append(append(append(room[:0], each[:axis]...), len(parts)), each[axis:]...)))
	return nil
}
