package ops

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// dims is room on the stack for a shape or a list of axes: pass room[:0] to a function that appends.
type dims [8]int

// appendInts appends the elements of a tensor of any integer type, or ends the running kernel.
func appendInts(to []int, t *tensor.Tensor) []int {
	switch t.DType() {
	case tensor.Int32:
		return appendAsInts(to, op.Values[int32](t))
	case tensor.Int64:
		return appendAsInts(to, op.Values[int64](t))
	default:
		if !t.DType().IsInteger() {
			op.Check(fmt.Errorf("want integers, got %s", t))
		}
		return appendAsInts(to, op.Values[int64](op.Must(t.Convert(tensor.Int64))))
	}
}

func appendAsInts[T int32 | int64](to []int, values []T) []int {
	for _, v := range values {
		to = append(to, int(min(max(int64(v), math.MinInt), math.MaxInt)))
	}
	return to
}

// intOf returns the only element of a tensor of any integer type, or ends the running kernel.
func intOf(t *tensor.Tensor) int {
	if t.Len() != 1 {
		op.Check(fmt.Errorf("want a single integer, got %s", t))
	}
	var room [1]int
	return appendInts(room[:0], t)[0]
}

// axisOf turns an axis that may count from the end into an index below rank, or ends the running kernel.
func axisOf(axis, rank int) int {
	index, ok := knownAxis(axis, rank)
	if !ok {
		op.Check(fmt.Errorf("axis %d is out of range for rank %d", axis, rank))
	}
	return index
}

// knownAxis is axisOf for Infer, where the rank may be unknown.
func knownAxis(axis, rank int) (int, bool) {
	if axis < 0 {
		axis += rank
	}
	return axis, axis >= 0 && axis < rank
}

// knownInts returns the elements of an integer constant, for Infer.
func knownInts(d graph.Desc) ([]int, bool) {
	if d.Value == nil || !d.DType.IsInteger() {
		return nil, false
	}
	return appendInts(nil, d.Value), true
}

// around splits a shape at an axis: the elements before it, its length, and the elements after it.
func around(shape tensor.Shape, axis int) (outer, length, inner int) {
	return shape[:axis].Len(), shape[axis], shape[axis+1:].Len()
}

// one is the result of Infer for an op with one output.
func one(d graph.Desc) []graph.Desc { return []graph.Desc{d} }
