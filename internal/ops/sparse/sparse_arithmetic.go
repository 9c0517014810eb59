package sparse

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SparseCombine applies a function to two sparse tensors of one shape, wherever either has an entry.
// Inputs: the three of each, and optionally a magnitude below which the result of two entries is dropped.
type SparseCombine struct{ Fn elementwise.BinaryFn }

func (SparseCombine) Spec() graph.Spec {
	return graph.Spec{Name: "SparseCombine", Inputs: 6, Optional: 1, Outputs: 3}
}

func (SparseCombine) Infer(in []graph.Desc) []graph.Desc {
	return kit.DescribeSparse(in[1].DType, in[0].Dim(1))
}

func (o SparseCombine) Run(c *op.Call) error {
	a, b := sparseLayoutOf(c.In(0), c.In(1), c.In(2)), sparseLayoutOf(c.In(3), c.In(4), c.In(5))
	if !a.shape.Equal(b.shape) {
		return fmt.Errorf("shapes %s and %s differ", a.shape, b.shape)
	}
	both := sparseLayout{slices.Concat(a.indices, b.indices), a.shape, a.entries + b.entries}
	union, places := both.distinct(c)
	left, right := kit.ZeroedTensor(c, c.In(1).DType(), union.entries), kit.ZeroedTensor(c, c.In(1).DType(), union.entries)
	takeLeft, takeRight, operands := kit.SpanCopier(left, c.In(1)), kit.SpanCopier(right, c.In(4)), make([]int, union.entries)
	for entry, place := range places {
		operands[place]++
		if entry < a.entries {
			takeLeft(place, entry, 1)
		} else {
			takeRight(place, entry-a.entries, 1)
		}
	}
	values, least := c.Apply(elementwise.Binary{Fn: o.Fn}, left, right), 0.0
	if c.In(6) != nil {
		least = kit.AsFloat64(c, kit.SingleElement(c.In(6)))[0]
	}
	var kept []int
	for entry, value := range kit.AsFloat64(c, values) {
		if operands[entry] == 1 || !(math.Abs(value) < least) {
			kept = append(kept, entry)
		}
	}
	union.setEntries(c, values, kept)
	kit.SetIndices(c, 2, tensor.Int64, a.shape, len(a.shape))
	return nil
}

// distinct returns the different indices in order, and which of them each entry has.
func (s sparseLayout) distinct(c *op.Call) (found sparseLayout, places []int) {
	found, places = sparseLayout{shape: s.shape}, make([]int, s.entries)
	for _, entry := range s.sorted(c, len(s.shape)) {
		if found.entries == 0 || !slices.Equal(s.index(entry), found.index(found.entries-1)) {
			found.indices, found.entries = append(found.indices, s.index(entry)...), found.entries+1
		}
		places[entry] = found.entries - 1
	}
	return found, places
}

// SparseGroups gathers the entries of a sparse tensor that differ only along some axes. Inputs: indices, shape, those axes.
// It gives the groups' indices and shape, which lack the axes, and the group of each entry.
type SparseGroups struct{ KeepDims bool } // the axes stay, with length one

func (SparseGroups) Spec() graph.Spec { return graph.Spec{Name: "SparseGroups", Inputs: 3, Outputs: 3} }

func (SparseGroups) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.Int64, -1, -1), graph.Describe(tensor.Int64, -1), graph.Describe(tensor.Int64, in[0].Dim(0))}
}

func (o SparseGroups) Run(c *op.Call) error {
	s := sparseLayoutOf(c.In(0), nil, c.In(1))
	reduced := make([]bool, len(s.shape))
	for _, axis := range kit.AppendInts(nil, c.In(2)) {
		reduced[kit.AxisOf(axis, len(s.shape))] = true
	}
	project := func(to, from []int, kept int) []int {
		for axis, value := range from {
			if !reduced[axis] {
				to = append(to, value)
			} else if o.KeepDims {
				to = append(to, kept)
			}
		}
		return to
	}
	projected := sparseLayout{shape: project(nil, s.shape, 1), entries: s.entries}
	for entry := range s.entries {
		projected.indices = project(projected.indices, s.index(entry), 0)
	}
	groups, places := projected.distinct(c)
	kit.SetIndices(c, 0, tensor.Int64, groups.indices, groups.entries, len(groups.shape))
	kit.SetIndices(c, 1, tensor.Int64, groups.shape, len(groups.shape))
	kit.SetIndices(c, 2, tensor.Int64, places, len(places))
	return nil
}

// DenseAt gives the elements of a dense tensor, broadcast to a sparse tensor's shape, at its indices. Inputs: indices, shape, the dense tensor.
type DenseAt struct{}

func (DenseAt) Spec() graph.Spec { return graph.Spec{Name: "DenseAt", Inputs: 3, Outputs: 1} }

func (DenseAt) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[2].DType, in[0].Dim(0)))
}

func (DenseAt) Run(c *op.Call) error {
	s, dense := sparseLayoutOf(c.In(0), nil, c.In(1)), c.In(2)
	if !s.shape.Equal(kit.AppendBroadcast(nil, s.shape, dense.Shape())) {
		return fmt.Errorf("%s does not broadcast to %s", dense.Shape(), s.shape)
	}
	take, p := kit.SpanCopier(c.Output(0, dense.DType(), s.entries), dense), kit.NewPoller(c)
	for entry := range s.entries {
		p.Spend(kit.FormulaCost)
		index, at := s.index(entry)[len(s.shape)-dense.Rank():], 0
		for axis, dim := range dense.Shape() {
			at = at*dim + index[axis]%dim
		}
		take(entry, at, 1)
	}
	return nil
}
