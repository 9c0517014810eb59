package feed

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// Fit returns t with the type that is wanted. Floats convert to floats, and integers to integers, if the values fit.
// Any other difference in type, and any in shape, is an error.
func Fit(t *tensor.Tensor, want graph.Desc) (*tensor.Tensor, error) {
	if !want.As(t.DType()).Admits(t) {
		return nil, fmt.Errorf("the model takes %s, but this is %s%s", want, t, shapeAdvice(t, want))
	}
	from, to := t.DType(), want.DType
	switch {
	case from == to || to == tensor.Unknown:
		return t, nil
	case from.IsFloat() && to.IsFloat(), from.IsInteger() && to.IsInteger(), from.IsComplex() && to.IsComplex():
		return convertWithin(t, to)
	case from == tensor.String || !to.IsPlain():
		return nil, fmt.Errorf("the model takes %s, but this is %s", want, t)
	default:
		return nil, fmt.Errorf("the model takes %s, but this is %s; if the values are right as they are, save them with array.astype('%s')", want, t, to)
	}
}

// withUnitAxes lets a single value stand for a tensor of one element, and a list for a column of shape [N,1].
func withUnitAxes(t *tensor.Tensor, want graph.Desc) *tensor.Tensor {
	shape := slices.Clone(t.Shape())
	for axis := t.Rank(); axis < want.Rank(); axis++ {
		if dim := want.Dim(axis); t.Rank() > 1 || dim != 1 && (dim >= 0 || t.Rank() > 0) {
			return t
		}
		shape = append(shape, 1)
	}
	reshaped, _ := t.Reshape(shape...) // cannot fail: the count is the same
	return reshaped
}

func shapeAdvice(t *tensor.Tensor, want graph.Desc) string {
	batch, _ := t.Reshape(append([]int{1}, t.Shape()...)...) // cannot fail: the count is the same
	if want.Rank() == batch.Rank() && want.As(t.DType()).Admits(batch) {
		return "; add an axis for the batch, as with array[None] or another pair of brackets"
	}
	if want.Rank() == t.Rank() && want.Dim(0) > 0 && t.Shape()[0] > want.Dim(0) && withAnyRows(want, 0).As(t.DType()).Admits(t) {
		return fmt.Sprintf("; run it in slices with --batch %d", want.Dim(0))
	}
	return ""
}

// convertWithin converts numbers, but refuses one that would wrap around or become infinite.
func convertWithin(t *tensor.Tensor, to tensor.DType) (*tensor.Tensor, error) {
	converted, err := t.Convert(to)
	if err != nil || to.IsComplex() {
		return converted, err
	}
	before, err := t.Convert(tensor.Float64)
	if err != nil {
		return nil, err
	}
	after, err := converted.Convert(tensor.Float64)
	if err != nil {
		return nil, err
	}
	xs := memory.As[float64](before)
	for i, y := range memory.As[float64](after) {
		if x := xs[i]; x != y && (to.IsInteger() || math.IsInf(y, 0)) {
			return nil, fmt.Errorf("the value %.15g does not fit the model's type, %s", x, to)
		}
	}
	return converted, nil
}
