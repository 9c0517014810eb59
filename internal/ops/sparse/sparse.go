package sparse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A sparse tensor is three tensors: the indices [n, rank] of its entries, their values [n], and its shape [rank].

type sparseLayout struct {
	indices []int
	shape   tensor.Shape
	entries int
}

// sparseLayoutOf ends the running kernel unless every index lies within the shape. Values may be nil.
func sparseLayoutOf(indices, values, shape *tensor.Tensor) sparseLayout {
	s := sparseLayout{indices: kit.AppendInts(nil, indices), shape: kit.AppendInts(nil, shape)}
	if indices.Rank() != 2 || indices.Shape()[1] != len(s.shape) || values != nil && values.Len() != indices.Shape()[0] {
		op.Check(errors.New("a sparse tensor needs indices [n, rank], values [n] and a shape [rank]"))
	}
	s.entries = indices.Shape()[0]
	for i, index := range s.indices {
		if index < 0 || index >= s.shape[i%len(s.shape)] {
			op.Check(kit.Misfit("index %v is out of range for shape %v", s.index(i/len(s.shape)), []int(s.shape)))
		}
	}
	return s
}

func (s sparseLayout) index(entry int) []int { return s.indices[entry*len(s.shape):][:len(s.shape)] }

// offset is an entry's place in the dense tensor.
func (s sparseLayout) offset(entry int) (at int) {
	for axis, index := range s.index(entry) {
		at = at*s.shape[axis] + index
	}
	return at
}

// sorted returns the entries ordered by their first axes, and otherwise as they came.
func (s sparseLayout) sorted(c *op.Call, axes int) []int {
	order := make([]int, s.entries)
	for i := range order {
		order[i] = i
	}
	p := kit.NewPoller(c)
	slices.SortFunc(order, kit.PollingCompare(&p, axes, func(a, b int) int {
		return cmp.Or(slices.Compare(s.index(a)[:axes], s.index(b)[:axes]), a-b)
	}))
	return order
}

// setEntries sets the first two outputs to the indices and values of the entries listed.
func (s sparseLayout) setEntries(c *op.Call, values *tensor.Tensor, entries []int) {
	indices, take := make([]int, 0, len(entries)*len(s.shape)), kit.SpanCopier(c.Output(1, values.DType(), len(entries)), values)
	p := kit.NewPoller(c)
	for i, entry := range entries {
		p.Spend(kit.FormulaCost)
		indices = append(indices, s.index(entry)...)
		take(i, entry, 1)
	}
	kit.SetIndices(c, 0, tensor.Int64, indices, len(entries), len(s.shape))
}

// SparseToDense writes values into a tensor of defaults. Inputs: indices, shape, values or one for all, default.
// The indices of a vector may be a vector or a scalar.
type SparseToDense struct{ Ordered bool } // refuse indices that are out of order or repeated

func (SparseToDense) Spec() graph.Spec {
	return graph.Spec{Name: "SparseToDense", Inputs: 4, Outputs: 1}
}

func (SparseToDense) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeFromShape(in[2].DType, in[1]))
}

func (o SparseToDense) Run(c *op.Call) error {
	indices, values, step := c.In(0), c.In(2), 1
	if indices.Rank() < 2 {
		indices = c.View(indices, 0, indices.Len(), 1)
	}
	if values.Rank() == 0 {
		values, step = nil, 0
	}
	s := sparseLayoutOf(indices, values, c.In(1))
	y := kit.FilledWith(c, c.In(3), s.shape)
	take, p := kit.SpanCopier(y, c.In(2)), kit.NewPoller(c)
	for entry := range s.entries {
		p.Spend(kit.FormulaCost)
		if o.Ordered && entry > 0 && s.offset(entry) <= s.offset(entry-1) {
			return kit.Misfit("index %v is repeated or out of order", s.index(entry))
		}
		take(s.offset(entry), entry*step, 1)
	}
	c.Set(0, y)
	return nil
}

// SparseReshape gives a sparse tensor's indices and shape after a reshape. Inputs: indices, shape, and the
// new shape, in which one dimension may be -1.
type SparseReshape struct{}

func (SparseReshape) Spec() graph.Spec {
	return graph.Spec{Name: "SparseReshape", Inputs: 3, Outputs: 2}
}

func (SparseReshape) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.Int64, in[0].Dim(0), in[2].Dim(0)), graph.Describe(tensor.Int64, in[2].Dim(0))}
}

func (SparseReshape) Run(c *op.Call) error {
	s, shape := sparseLayoutOf(c.In(0), nil, c.In(1)), tensor.Shape(kit.AppendInts(nil, c.In(2)))
	size := op.Must(s.shape.Count())
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = 1
		shape[free] = size / max(op.Must(shape.Count()), 1)
	}
	if op.Must(shape.Count()) != size {
		return kit.Misfit("cannot reshape %s to %v", s.shape, kit.AppendInts(nil, c.In(2)))
	}
	dst := op.Values[int64](c.Output(0, tensor.Int64, s.entries, len(shape)))
	p := kit.NewPoller(c)
	for entry := range s.entries {
		p.Spend(kit.ScatteredCost * len(shape))
		at := s.offset(entry)
		for axis, dim := range slices.Backward(shape) {
			dst[entry*len(shape)+axis], at = int64(at%dim), at/dim
		}
	}
	kit.SetIndices(c, 1, tensor.Int64, shape, len(shape))
	return nil
}

// SparseReorder gives a sparse tensor's indices and values in row-major order.
type SparseReorder struct{}

func (SparseReorder) Spec() graph.Spec {
	return graph.Spec{Name: "SparseReorder", Inputs: 3, Outputs: 2}
}

func (SparseReorder) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[0].Like(), graph.Describe(in[1].DType, -1)}
}

func (SparseReorder) Run(c *op.Call) error {
	s := sparseLayoutOf(c.In(0), c.In(1), c.In(2))
	s.setEntries(c, c.In(1), s.sorted(c, len(s.shape)))
	return nil
}

// SparseSlice cuts a box from a sparse tensor. Inputs: the tensor's three, start, size.
type SparseSlice struct{}

func (SparseSlice) Spec() graph.Spec { return graph.Spec{Name: "SparseSlice", Inputs: 5, Outputs: 3} }

func (SparseSlice) Infer(in []graph.Desc) []graph.Desc {
	return kit.DescribeSparse(in[1].DType, in[0].Dim(1))
}

func (SparseSlice) Run(c *op.Call) error {
	s, start, size := sparseLayoutOf(c.In(0), c.In(1), c.In(2)), kit.AppendInts(nil, c.In(3)), kit.AppendInts(nil, c.In(4))
	if len(start) != len(s.shape) || len(size) != len(s.shape) || slices.Min(slices.Concat(start, size, []int{0})) < 0 {
		return errors.New("want a start and a size for each axis, none of them negative")
	}
	for axis, dim := range s.shape {
		size[axis] = max(min(size[axis], dim-start[axis]), 0)
	}
	var kept []int
	for entry := range s.entries {
		index, inside := s.index(entry), true
		for axis := range index {
			index[axis] -= start[axis]
			inside = inside && index[axis] >= 0 && index[axis] < size[axis]
		}
		if inside {
			kept = append(kept, entry)
		}
	}
	s.setEntries(c, c.In(1), kept)
	kit.SetIndices(c, 2, tensor.Int64, size, len(size))
	return nil
}

// SparseConcat joins sparse tensors along an axis. Inputs: all their indices, all their values, all their shapes.
type SparseConcat struct{ N, Axis int }

func (o SparseConcat) Spec() graph.Spec {
	return graph.Spec{Name: "SparseConcat", Inputs: 3 * max(o.N, 1), Outputs: 3}
}

func (o SparseConcat) Infer(in []graph.Desc) []graph.Desc {
	return kit.DescribeSparse(in[o.N].DType, in[0].Dim(1))
}

func (o SparseConcat) Run(c *op.Call) error {
	all := sparseLayoutOf(c.In(0), c.In(o.N), c.In(2*o.N))
	axis := kit.AxisOf(o.Axis, len(all.shape))
	for i := 1; i < o.N; i++ {
		s := sparseLayoutOf(c.In(i), c.In(o.N+i), c.In(2*o.N+i))
		if len(s.shape) != len(all.shape) || !s.shape[:axis].Equal(all.shape[:axis]) || !s.shape[axis+1:].Equal(all.shape[axis+1:]) {
			return fmt.Errorf("cannot join shapes %s and %s along axis %d", all.shape, s.shape, axis)
		}
		for entry := range s.entries {
			s.index(entry)[axis] += all.shape[axis]
		}
		all.indices, all.entries = append(all.indices, s.indices...), all.entries+s.entries
		all.shape[axis] += s.shape[axis]
	}
	values, at := c.Alloc(c.In(o.N).DType(), all.entries), 0
	for _, part := range c.Inputs()[o.N : 2*o.N] {
		kit.SpanCopier(values, part)(at, 0, part.Len())
		at += part.Len()
	}
	all.setEntries(c, values, all.sorted(c, len(all.shape)))
	kit.SetIndices(c, 2, tensor.Int64, all.shape, len(all.shape))
	return nil
}
