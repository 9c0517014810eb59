package ops

import (
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// LabelLoss gives, for each label, minus the log-probability of its class times that class's weight, and that weight.
// Inputs: log-probabilities [batch, classes, ...], labels [batch, ...], and optionally the classes' weights.
type LabelLoss struct {
	Ignores bool // both results are zero where the label is Ignored
	Ignored int
}

func (LabelLoss) Spec() graph.Spec {
	return graph.Spec{Name: "LabelLoss", Inputs: 2, Optional: 1, Outputs: 2, Widen: true}
}

func (LabelLoss) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[1].As(in[0].DType), in[1].As(in[0].DType)}
}

func (o LabelLoss) Run(c *op.Call) error {
	shape, labels := c.In(0).Shape(), c.In(1).Shape()
	if len(shape) < 2 || len(labels) != len(shape)-1 || labels[0] != shape[0] || !labels[1:].Equal(shape[2:]) {
		return errors.New("want scores of shape [batch, classes, ...] and labels of shape [batch, ...]")
	}
	if weights := c.In(2); weights != nil && (weights.Len() != shape[1] || weights.DType() != c.In(0).DType()) {
		return fmt.Errorf("want a weight of the scores' type for each of %d classes", shape[1])
	}
	return forFloats[labelScorer](c.In(0).DType()).scoreLabels(c, o)
}

// SparseCrossEntropy gives the softmax cross-entropy of each row of logits with its label, and the gradient
// of that. Inputs: logits [batch, classes], labels [batch].
type SparseCrossEntropy struct{}

func (SparseCrossEntropy) Spec() graph.Spec {
	return graph.Spec{Name: "SparseCrossEntropy", Inputs: 2, Outputs: 2, Widen: true}
}

func (SparseCrossEntropy) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(in[0].DType, in[0].Dim(0)), in[0].Like()}
}

func (SparseCrossEntropy) Cost(in, _ []graph.Desc) float64 { return 40 * op.Elements(in[0]) }

func (SparseCrossEntropy) Run(c *op.Call) error {
	logits, labels := c.In(0), c.In(1)
	if logits.Rank() != 2 {
		return errors.New("want logits of shape [batch, classes]")
	}
	c.Set(0, c.Apply(LabelLoss{}, c.Apply(Softmax{Axis: 1, Log: true}, logits), labels))
	gradient := c.Apply(Softmax{Axis: 1}, logits)
	forFloats[labelScorer](logits.DType()).subtractLabels(gradient, wideIndices(c, labels))
	c.Set(1, gradient)
	return nil
}

type labelScorer interface {
	scoreLabels(c *op.Call, o LabelLoss) error
	subtractLabels(probabilities *tensor.Tensor, labels []int64)
}

func (floats[T]) scoreLabels(c *op.Call, o LabelLoss) error {
	x, labels := c.In(0), c.In(1)
	l, src, classWeights := linesAlong(x.Shape(), 1), raw[T](x), rawOrNil[T](c.In(2))
	losses, weights := raw[T](c.Output(0, x.DType(), labels.Shape()...)), raw[T](c.Output(1, x.DType(), labels.Shape()...))
	for i, label := range wideIndices(c, labels) {
		if o.Ignores && label == int64(o.Ignored) {
			losses[i], weights[i] = 0, 0
			continue
		}
		if label < 0 || label >= int64(l.length) {
			return fmt.Errorf("label %d is out of range for %d classes", label, l.length)
		}
		if weights[i] = 1; classWeights != nil {
			weights[i] = classWeights[label]
		}
		losses[i] = -src[l.start(i)+int(label)*l.inner] * weights[i]
	}
	return nil
}

func (floats[T]) subtractLabels(probabilities *tensor.Tensor, labels []int64) {
	values, classes := raw[T](probabilities), probabilities.Shape()[1]
	for row, label := range labels {
		values[row*classes+int(label)]--
	}
}

// InTopK tells for each row of scores whether fewer than k are above its target's. Inputs: scores, targets, k.
// It is false for a target that is out of range, and for a row with a score that is not finite.
type InTopK struct{}

func (InTopK) Spec() graph.Spec {
	return graph.Spec{Name: "InTopK", Inputs: 3, Outputs: 1, Widen: true}
}

func (InTopK) Infer(in []graph.Desc) []graph.Desc {
	return one(graph.Describe(tensor.Bool, max(in[0].Dim(0), in[1].Dim(0))))
}

func (InTopK) Run(c *op.Call) error {
	shape, scores, targets, k := c.In(0).Shape(), op.Values[float32](c.In(0)), wideIndices(c, c.In(1)), intOf(c.In(2))
	if len(shape) != 2 || c.In(1).Rank() != 1 || shape[0] != len(targets) {
		return errors.New("want a matrix of scores, and a target for each row")
	}
	hits := op.Values[bool](c.Output(0, tensor.Bool, len(targets)))
	for i, target := range targets {
		row, above := scores[i*shape[1]:][:shape[1]], 0
		hits[i] = target >= 0 && target < int64(len(row))
		for j := 0; j < len(row) && hits[i]; j++ {
			if row[j] > row[target] {
				above++
			}
			hits[i] = above < k && math.Abs(float64(row[j])) <= math.MaxFloat32
		}
	}
	return nil
}
