package train

import (
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/nn"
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
	return scoreLabelsFor(c.In(0).DType())(c, o)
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
	c.Set(0, c.Apply(LabelLoss{}, c.Apply(nn.Softmax{Axis: 1, Log: true}, logits), labels))
	gradient := c.Apply(nn.Softmax{Axis: 1}, logits)
	subtractLabelsFor(logits.DType())(gradient, kit.WideIndices(c, labels))
	c.Set(1, gradient)
	return nil
}

var scoreLabelsFor = kit.ByFloatType(scoreLabels[float32], scoreLabels[float64])

func scoreLabels[T kit.Float](c *op.Call, o LabelLoss) error {
	x, labels := c.In(0), c.In(1)
	l, src, classWeights := kit.LinesAlong(x.Shape(), 1), kit.Raw[T](x), kit.RawOrNil[T](c.In(2))
	losses, weights := kit.Raw[T](c.Output(0, x.DType(), labels.Shape()...)), kit.Raw[T](c.Output(1, x.DType(), labels.Shape()...))
	for i, label := range kit.WideIndices(c, labels) {
		if o.Ignores && label == int64(o.Ignored) {
			losses[i], weights[i] = 0, 0
			continue
		}
		if label < 0 || label >= int64(l.Length) {
			return kit.Misfit("label %d is out of range for %d classes", label, l.Length)
		}
		weights[i] = 1
		if classWeights != nil {
			weights[i] = classWeights[label]
		}
		losses[i] = -src[l.Start(i)+int(label)*l.Inner] * weights[i]
	}
	return nil
}

var subtractLabelsFor = kit.ByFloatType(subtractLabels[float32], subtractLabels[float64])

func subtractLabels[T kit.Float](probabilities *tensor.Tensor, labels []int64) {
	values, classes := kit.Raw[T](probabilities), probabilities.Shape()[1]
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
	return kit.One(graph.Describe(tensor.Bool, max(in[0].Dim(0), in[1].Dim(0))))
}

func (InTopK) Run(c *op.Call) error {
	shape, scores, targets, k := c.In(0).Shape(), op.Values[float32](c.In(0)), kit.WideIndices(c, c.In(1)), kit.IntOf(c.In(2))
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
