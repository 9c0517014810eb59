package sparse

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SetOperation takes the values along the last axis of two sparse tensors as sets, and gives some parts of each pair, in rising order.
// Inputs: the three of each.
type SetOperation struct{ OnlyFirst, OnlySecond, Both bool }

func (SetOperation) Spec() graph.Spec { return graph.Spec{Name: "SetOperation", Inputs: 6, Outputs: 3} }

func (SetOperation) Infer(in []graph.Desc) []graph.Desc {
	return kit.DescribeSparse(in[1].DType, in[0].Dim(1))
}

func (o SetOperation) Run(c *op.Call) error {
	a, b := sparseLayoutOf(c.In(0), c.In(1), c.In(2)), sparseLayoutOf(c.In(3), c.In(4), c.In(5))
	last := len(a.shape) - 1
	if last < 1 {
		return errors.New("sets need a rank of at least 2")
	}
	if len(b.shape) != len(a.shape) || !a.shape[:last].Equal(b.shape[:last]) {
		return fmt.Errorf("shapes %s and %s differ before the last axis", a.shape, b.shape)
	}
	kit.SameTypes(c.In(1), c.In(4))
	// With each value's rank as its last index, equal members of a set have equal indices.
	both := sparseLayout{slices.Concat(a.indices, b.indices), a.shape, a.entries + b.entries}
	unique := c.ApplyAll(indexing.Unique{Sorted: true}, array.JoinParts(c, []*tensor.Tensor{c.In(1), c.In(4)}, 0, tensor.Shape{both.entries}))
	for entry, rank := range op.Values[int64](unique[1]) {
		both.index(entry)[last] = int(rank)
	}
	members, places := both.distinct(c)
	const inFirst, inSecond = 1, 2
	found := make([]byte, members.entries)
	for _, member := range places[:a.entries] {
		found[member] |= inFirst
	}
	for _, member := range places[a.entries:] {
		found[member] |= inSecond
	}
	keeps := [...]bool{inFirst: o.OnlyFirst, inSecond: o.OnlySecond, inFirst | inSecond: o.Both}
	var indices, before []int
	var ranks []int64
	shape, p := append(a.shape[:last:last], 0), kit.NewPoller(c)
	for member := range members.entries {
		p.Spend(kit.FormulaCost)
		if index := members.index(member); keeps[found[member]] {
			ranks, index[last] = append(ranks, int64(index[last])), 0
			if before != nil && slices.Equal(before[:last], index[:last]) {
				index[last] = before[last] + 1
			}
			indices, before, shape[last] = append(indices, index...), index, max(shape[last], index[last]+1)
		}
	}
	kit.SetIndices(c, 0, tensor.Int64, indices, len(ranks), len(shape))
	indexing.GatherRows(c, c.Output(1, c.In(1).DType(), len(ranks)), unique[0], ranks, 1)
	kit.SetIndices(c, 2, tensor.Int64, shape, len(shape))
	return nil
}
