package indexing

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Scatter gives x with some slices updated, in the order of their indices.
// Inputs: x, indices, and a slice for each index or one scalar for all.
type Scatter struct {
	How Update
	// ND has the last axis of the indices address several axes of x, as in GatherND. Otherwise each addresses the first.
	ND bool
	// VectorOfRows, with ND, takes a vector as so many indices into the first axis, not as one index into so many axes.
	VectorOfRows bool
	NoNegative   bool // refuse negative indices, which otherwise count from the end
}

func (Scatter) Spec() graph.Spec { return graph.Spec{Name: "Scatter", Inputs: 3, Outputs: 1} }

func (Scatter) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Scatter) Run(c *op.Call) error {
	o.Apply(c, kit.OutputFromFirst(c), c.In(1), c.In(2))
	return nil
}

// Apply updates dst in place. If it fails, dst is unchanged.
func (o Scatter) Apply(c *op.Call, dst, indices, updates *tensor.Tensor) {
	var indexRoom, room kit.Dims
	if !o.ND || o.VectorOfRows && indices.Rank() == 1 {
		indices = c.View(indices, 0, append(append(indexRoom[:0], indices.Shape()...), 1)...)
	}
	want := op.Must(addressedShape(room[:0], dst.Shape(), indices.Shape(), 0))
	if updates.Rank() == 0 {
		updates = kit.BroadcastTensor(c, updates, want)
	}
	if !updates.Shape().Equal(want) {
		op.Check(kit.Misfit("the updates are %s, but these indices into %s need the shape %s", updates, dst, tensor.Shape(want).String()))
	}
	rows, inner := addressedRows(c, dst.Shape(), indices, 0, !o.NoNegative)
	ScatterRows(c, dst, updates, rows, inner, o.How)
}

// ScatterElements gives x with the elements updated that GatherElements would take. Inputs: x, indices, and updates of their shape.
type ScatterElements struct {
	Axis int
	How  Update
}

func (ScatterElements) Spec() graph.Spec {
	return graph.Spec{Name: "ScatterElements", Inputs: 3, Outputs: 1}
}

func (ScatterElements) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o ScatterElements) Run(c *op.Call) error {
	indices, updates := c.In(1), c.In(2)
	if !indices.Shape().Equal(updates.Shape()) {
		return errors.New("the indices and the updates differ in shape")
	}
	offsets := elementOffsets(c, c.In(0).Shape(), indices, o.Axis)
	ScatterRows(c, kit.OutputFromFirst(c), updates, offsets, 1, o.How)
	return nil
}

// UpdateCache gives a batch of caches with a stretch of Axis replaced in each.
// Inputs: the caches, the new entries, and optionally where each stretch starts (else at 0).
type UpdateCache struct {
	Axis     int
	Circular bool // a stretch goes on from the start when it reaches the end
}

func (UpdateCache) Spec() graph.Spec {
	return graph.Spec{Name: "UpdateCache", Inputs: 2, Optional: 1, Outputs: 1}
}

func (UpdateCache) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o UpdateCache) Run(c *op.Call) error {
	shape, entries := c.In(0).Shape(), c.In(1)
	axis, given := kit.AxisOf(o.Axis, len(shape)), entries.Shape()
	if axis == 0 || len(given) != len(shape) || given[axis] > shape[axis] ||
		!given[:axis].Equal(shape[:axis]) || !given[axis+1:].Equal(shape[axis+1:]) {
		return fmt.Errorf("the entries do not fit in the cache along axis %d", axis)
	}
	starts := c.In(2)
	if starts == nil {
		starts = kit.ZeroedTensor(c, tensor.Int64, shape[0])
	}
	if starts.Len() != shape[0] {
		return fmt.Errorf("there are %d starts for a batch of %d", starts.Len(), shape[0])
	}
	_, length, inner := kit.SplitAtAxis(shape, axis)
	count, lines := given[axis], shape[1:axis].Len()
	rows := kit.IndexScratch(c, shape[0]*lines*count)
	for item, start := range kit.WideIndices(c, starts) {
		if start < 0 || !o.Circular && start > int64(length-count) {
			return kit.Misfit("%d entries from %d on do not fit in a cache of %d", count, start, length)
		}
		for line := item * lines; line < (item+1)*lines; line++ {
			for i := range count {
				rows[line*count+i] = int64(line*length + (int(start%int64(length))+i)%length)
			}
		}
	}
	ScatterRows(c, kit.OutputFromFirst(c), entries, rows, inner, UpdateSet)
	return nil
}
