package array

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Transpose permutes dimensions: the result's axis i is x's axis perm[i]. Inputs: x, and optionally perm.
// Without perm it reverses them.
type Transpose struct{}

func (Transpose) Spec() graph.Spec {
	return graph.Spec{Name: "Transpose", Inputs: 1, Optional: 1, Outputs: 1}
}

func (Transpose) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	if !kit.IsGiven(in, 1) {
		if !x.Ranked {
			return kit.One(x.Like())
		}
		return describePermuted(x, appendReversedAxes(nil, x.Rank()))
	}
	perm, ok := kit.KnownInts(in[1])
	if !ok || kit.ResolveAxes(perm, len(perm)) != nil {
		return kit.One(kit.DescribeRank(x.DType, max(x.Rank(), kit.KnownCount(in[1]))))
	}
	return describePermuted(x, perm)
}

func (Transpose) Run(c *op.Call) error {
	var room kit.Dims
	x := c.In(0)
	if c.In(1) == nil {
		c.Set(0, PermuteAxes(c, x, appendReversedAxes(room[:0], x.Rank())))
		return nil
	}
	perm := kit.AppendInts(room[:0], c.In(1))
	if len(perm) != x.Rank() {
		return fmt.Errorf("%s is not a permutation of %d axes", kit.FormatInts(perm), x.Rank())
	}
	op.Check(kit.ResolveAxes(perm, x.Rank()))
	c.Set(0, PermuteAxes(c, x, perm))
	return nil
}

func appendReversedAxes(perm []int, rank int) []int {
	for i := range rank {
		perm = append(perm, rank-1-i)
	}
	return perm
}

func describePermuted(x graph.Desc, perm []int) []graph.Desc {
	for i, axis := range perm {
		perm[i] = x.Dim(axis)
	}
	return kit.One(graph.Describe(x.DType, perm...))
}

// PermuteAxes transposes x by a valid permutation.
func PermuteAxes(c *op.Call, x *tensor.Tensor, perm []int) *tensor.Tensor {
	var room kit.Dims
	shape := room[:0]
	for _, axis := range perm {
		shape = append(shape, x.Shape()[axis])
	}
	return Regroup(c, x, x.Shape(), perm, shape)
}

// MoveAxis is a transpose for any rank: axis From becomes axis To, and the others keep their order.
type MoveAxis struct{ From, To int }

func (MoveAxis) Spec() graph.Spec { return graph.Spec{Name: "MoveAxis", Inputs: 1, Outputs: 1} }

// Permutation appends the perm of the equal Transpose, and reports whether both axes exist at that rank.
func (o MoveAxis) Permutation(perm []int, rank int) ([]int, bool) {
	from, fromOK := kit.KnownAxis(o.From, rank)
	to, toOK := kit.KnownAxis(o.To, rank)
	for i := range rank {
		switch {
		case i == to:
			perm = append(perm, from)
		case from <= i && i < to:
			perm = append(perm, i+1)
		case to < i && i <= from:
			perm = append(perm, i-1)
		default:
			perm = append(perm, i)
		}
	}
	return perm, fromOK && toOK
}

func (o MoveAxis) Infer(in []graph.Desc) []graph.Desc {
	if perm, ok := o.Permutation(nil, in[0].Rank()); ok {
		return describePermuted(in[0], perm)
	}
	return kit.OnlyType(in[0].DType)
}

func (o MoveAxis) Run(c *op.Call) error {
	var room kit.Dims
	perm, ok := o.Permutation(room[:0], c.In(0).Rank())
	if !ok {
		return fmt.Errorf("cannot move axis %d to %d at rank %d", o.From, o.To, c.In(0).Rank())
	}
	c.Set(0, PermuteAxes(c, c.In(0), perm))
	return nil
}

// Regroup sees x under the split shape, permutes those axes, and gives the result the final shape.
func Regroup(c *op.Call, x *tensor.Tensor, split, perm, final []int) *tensor.Tensor {
	var inOrder, permuted kit.StridedDims
	source, walk := kit.AppendStridedDims(inOrder[:0], split), permuted[:0]
	for _, axis := range perm {
		walk = append(walk, source[axis])
	}
	return kit.ReadStrided(c, x, 0, walk, final)
}
