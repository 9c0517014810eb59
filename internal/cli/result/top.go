package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// Top picks the highest scores of a classifier's outputs. The zero value picks none.
type Top struct {
	K int
	// Labels are the user's. Only outputs with a score for each are then ranked.
	Labels []string
	// Own gives the model's labels for an output, if it has any. It may be nil.
	Own func(output string) []string
}

// labelsOf returns the labels for an output with that many scores, or nil.
func (top Top) labelsOf(output string, count int) []string {
	labels := top.Labels
	if labels == nil && top.Own != nil {
		labels = top.Own(output)
	}
	if len(labels) != count {
		return nil
	}
	return labels
}

// class is one of the highest scores.
type class struct {
	index int
	label *string // if there are labels
	score *tensor.Tensor
}

// classAxis returns the last axis that is longer than one and is not the rows', or -1 if the output has no scores to rank.
func (top Top) classAxis(o Output) int {
	if top.K == 0 || !o.DType().IsFloat() && o.DType() != tensor.Uint8 && o.DType() != tensor.Int8 {
		return -1
	}
	for axis, dim := range slices.Backward(o.Shape()) {
		if dim == 1 || axis == o.Axis {
			continue
		}
		if dim == 0 || top.Labels != nil && dim != len(top.Labels) {
			break
		}
		return axis
	}
	return -1
}

// check refuses a part in which there is nothing to rank.
func (top Top) check(p Part) error {
	if top.K == 0 || slices.ContainsFunc(p.Outputs, func(o Output) bool { return top.classAxis(o) >= 0 }) {
		return nil
	}
	var outputs []string
	for _, o := range p.Outputs {
		outputs = append(outputs, fmt.Sprintf("%q is %s", o.Name, o.Tensor))
	}
	if top.Labels != nil {
		return fmt.Errorf("there are %d labels, but no output has that many scores: %s", len(top.Labels), strings.Join(outputs, ", "))
	}
	return fmt.Errorf("--top finds no output with scores: %s", strings.Join(outputs, ", "))
}

// rank returns the best classes of each line of scores along t's last axis that is longer than one, and the shape before that axis.
// Ties go to the lowest index, and NaN comes last.
func (top Top) rank(output string, t *tensor.Tensor) ([][]class, tensor.Shape, error) {
	axis := top.classAxis(Output{Tensor: t, Axis: rows.Whole})
	wide, err := t.Convert(tensor.Float64)
	if err != nil {
		return nil, nil, err
	}
	var ranked [][]class
	count := t.Shape()[axis]
	order, labels := make([]int, count), top.labelsOf(output, count)
	for scores := range slices.Chunk(memory.As[float64](wide), count) {
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		var best []class
		for _, index := range order[:min(top.K, count)] {
			score, err := tensor.Scalar(scores[index]).Convert(t.DType())
			if err != nil {
				return nil, nil, err
			}
			c := class{index: index, score: score}
			if labels != nil {
				c.label = &labels[index]
			}
			best = append(best, c)
		}
		ranked = append(ranked, best)
	}
	return ranked, t.Shape()[:axis], nil
}
