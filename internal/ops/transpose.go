package ops

import (
	"fmt"

	"github.com/gerun/gerun/graph"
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
	if !isGiven(in, 1) {
		if !x.Ranked {
			return one(x.Like())
		}
		return describePermuted(x, appendReversedAxes(nil, x.Rank()))
	}
	perm, ok := knownInts(in[1])
	if !ok || resolveAxes(perm, len(perm)) != nil {
		return one(describeRank(x.DType, max(x.Rank(), knownCount(in[1]))))
	}
	return describePermuted(x, perm)
}

func (Transpose) Run(c *op.Call) error {
	var room dims
	x := c.In(0)
	if c.In(1) == nil {
		c.Set(0, permuteAxes(c, x, appendReversedAxes(room[:0], x.Rank())))
		return nil
	}
	perm := appendInts(room[:0], c.In(1))
	if len(perm) != x.Rank() {
		return fmt.Errorf("%s is not a permutation of %d axes", listInts(perm), x.Rank())
	}
	op.Check(resolveAxes(perm, x.Rank()))
	c.Set(0, permuteAxes(c, x, perm))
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
	return one(graph.Describe(x.DType, perm...))
}

// permuteAxes transposes x by a valid permutation.
func permuteAxes(c *op.Call, x *tensor.Tensor, perm []int) *tensor.Tensor {
	var room dims
	shape := room[:0]
	for _, axis := range perm {
		shape = append(shape, x.Shape()[axis])
	}
	return regroup(c, x, x.Shape(), perm, shape)
}

// MoveAxis is a transpose for any rank: axis From becomes axis To, and the others keep their order.
type MoveAxis struct{ From, To int }

func (MoveAxis) Spec() graph.Spec { return graph.Spec{Name: "MoveAxis", Inputs: 1, Outputs: 1} }

// Permutation appends the perm of the equal Transpose, and reports whether both axes exist at that rank.
func (o MoveAxis) Permutation(perm []int, rank int) ([]int, bool) {
	from, fromOK := knownAxis(o.From, rank)
	to, toOK := knownAxis(o.To, rank)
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
	return onlyType(in[0].DType)
}

func (o MoveAxis) Run(c *op.Call) error {
	var room dims
	perm, ok := o.Permutation(room[:0], c.In(0).Rank())
	if !ok {
		return fmt.Errorf("cannot move axis %d to %d at rank %d", o.From, o.To, c.In(0).Rank())
	}
	c.Set(0, permuteAxes(c, c.In(0), perm))
	return nil
}

// regroup sees x under the split shape, permutes those axes, and gives the result the final shape.
func regroup(c *op.Call, x *tensor.Tensor, split, perm, final []int) *tensor.Tensor {
	var inOrder, permuted courses
	source, walk := appendCourses(inOrder[:0], split), permuted[:0]
	for _, axis := range perm {
		walk = append(walk, source[axis])
	}
	return readStrided(c, x, 0, walk, final)
}
