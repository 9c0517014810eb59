package sparse

import (
	"errors"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SparseFillEmptyRows gives each empty row of a sparse tensor one entry. Inputs: the tensor's three, the value.
// Outputs: indices and values ordered by row, which rows were empty, and where each old entry went.
type SparseFillEmptyRows struct{}

func (SparseFillEmptyRows) Spec() graph.Spec {
	return graph.Spec{Name: "SparseFillEmptyRows", Inputs: 4, Outputs: 4}
}

func (SparseFillEmptyRows) Infer(in []graph.Desc) []graph.Desc {
	return append(kit.DescribeSparse(in[1].DType, in[0].Dim(1))[:2], graph.Describe(tensor.Bool, -1), graph.Describe(tensor.Int64, in[0].Dim(0)))
}

func (SparseFillEmptyRows) Run(c *op.Call) error {
	s := sparseLayoutOf(c.In(0), c.In(1), c.In(2))
	next := s.rowCounts(c)
	empty, total := op.Values[bool](c.Output(2, tensor.Bool, len(next))), int64(0)
	for row, count := range next {
		empty[row], next[row] = count == 0, total
		total += max(count, 1)
	}
	rank := int64(len(s.shape))
	indices, values := op.Values[int64](kit.ZeroedOutput(c, 0, tensor.Int64, int(total), len(s.shape))), kit.FilledWith(c, c.In(3), tensor.Shape{int(total)})
	for row, at := range next {
		indices[at*rank] = int64(row)
	}
	take, places := kit.SpanCopier(values, c.In(1)), op.Values[int64](c.Output(3, tensor.Int64, s.entries))
	for entry := range places {
		index := s.index(entry)
		at := next[index[0]]
		for axis, i := range index {
			indices[at*rank+int64(axis)] = int64(i)
		}
		take(int(at), entry, 1)
		places[entry], next[index[0]] = at, at+1
	}
	c.Set(1, values)
	return nil
}

func (s sparseLayout) rowCounts(c *op.Call) []int64 {
	if len(s.shape) == 0 {
		op.Check(errors.New("a sparse scalar has no rows"))
	}
	counts := op.Values[int64](kit.ZeroedTensor(c, tensor.Int64, s.shape[0]))
	for entry := range s.entries {
		counts[s.index(entry)[0]]++
	}
	return counts
}

// SparseMatMul multiplies a sparse matrix by a dense one. Inputs: the sparse matrix's three, the dense matrix.
type SparseMatMul struct{ TransposeA, TransposeB bool }

func (SparseMatMul) Spec() graph.Spec {
	return graph.Spec{Name: "SparseMatMul", Inputs: 4, Outputs: 1, Widen: true}
}

func (SparseMatMul) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[1].DType, -1, -1))
}

func (o SparseMatMul) Run(c *op.Call) error {
	a, b := sparseLayoutOf(c.In(0), c.In(1), c.In(2)), c.In(3)
	if len(a.shape) != 2 || b.Rank() != 2 {
		return errors.New("want two matrices")
	}
	if o.TransposeA {
		slices.Reverse(a.shape)
		for entry := range a.entries {
			slices.Reverse(a.index(entry))
		}
	}
	if o.TransposeB {
		b = array.PermuteAxes(c, b, []int{1, 0})
	}
	if a.shape[1] != b.Shape()[0] {
		return kit.Misfit("inner dimensions differ: %d and %d", a.shape[1], b.Shape()[0])
	}
	multiplySparseFor(b.DType())(kit.NewPoller(c), kit.ZeroedOutput(c, 0, b.DType(), a.shape[0], b.Shape()[1]), a, c.In(1), b)
	return nil
}

var multiplySparseFor = kit.ByNumberType(
	multiplySparse[float32], multiplySparse[float64],
	multiplySparse[int8], multiplySparse[int16], multiplySparse[int32], multiplySparse[int64],
	multiplySparse[uint8], multiplySparse[uint16], multiplySparse[uint32], multiplySparse[uint64],
)

func multiplySparse[T kit.Number](p kit.Poller, y *tensor.Tensor, a sparseLayout, values, b *tensor.Tensor) {
	dst, src, width := op.Values[T](y), op.Values[T](b), b.Shape()[1]
	for entry, v := range op.Values[T](values) {
		p.Spend(kit.ScatteredCost + width)
		row := dst[a.indices[2*entry]*width:][:width]
		for i, w := range src[a.indices[2*entry+1]*width:][:width] {
			row[i] += v * w
		}
	}
}
