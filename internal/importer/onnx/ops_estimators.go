package onnx

import (
	"cmp"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/classic"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	registerIn(domainML, table{
		"LinearClassifier": linearClassifier,
		"LinearRegressor": func(n *node) []graph.Port {
			return []graph.Port{n.transformScores(linearScores(n, n.Integer("targets", 1)))}
		},
		"SVMClassifier": svmClassifier,
		"SVMRegressor":  svmRegressor,
	})
}

// scoreTransforms are in the order of their numbers.
var scoreTransforms = []string{"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}

func (n *node) scoreTransform() string { return n.Choice("post_transform", scoreTransforms...) }

func (n *node) transformScores(scores graph.Port) graph.Port {
	return transformScoresBy(n, n.scoreTransform(), scores)
}

func transformScoresBy(n *node, transform string, scores graph.Port) graph.Port {
	switch transform {
	case "SOFTMAX":
		return n.Add(nn.Softmax{Axis: -1}, scores)
	case "SOFTMAX_ZERO": // zeros stay zero
		const nearZero = 1e-7
		counts := n.withFloats(elementwise.Greater, n.Unary(elementwise.Abs, scores), nearZero)
		return n.Add(nn.Softmax{Axis: -1}, n.Add(elementwise.Select{}, counts, scores, n.Like(math.Inf(-1), scores)))
	case "LOGISTIC":
		return n.Unary(elementwise.Sigmoid, scores)
	case "PROBIT":
		return n.Unary(elementwise.Ndtri, scores)
	default:
		return scores
	}
}

// bestLabels gives the label of each row's highest score.
func (n *node) bestLabels(labels *tensor.Tensor, scores graph.Port) graph.Port {
	return n.Add(indexing.Gather{}, n.Const(labels), n.Add(reduce.ArgReduce{}, scores, n.Int(-1)))
}

// bothClasses turns the second class's score into those of two classes that add up to total.
func (n *node) bothClasses(score graph.Port, total float64) graph.Port {
	return n.Add(array.Concat{}, n.Binary(elementwise.Sub, n.Like(total, score), score), score, n.Int(1))
}

// matrixOf reads a list of floats as a matrix with that many rows.
func (n *node) matrixOf(name string, rows int) graph.Port {
	values := n.Floats(name)
	if rows < 1 || len(values) == 0 || len(values)%rows != 0 {
		n.Fail("the %d %s do not make %d rows", len(values), name, rows)
		return n.Const(op.Absent)
	}
	return n.Const(op.Must(tensor.Wrap(values, rows, len(values)/rows)))
}

func (n *node) features() graph.Port { return n.asFloat32(n.asRows(n.In(0))) }

func linearScores(n *node, targets int) graph.Port {
	scores := n.Add(linear.MatMul{TransposeB: true}, n.features(), n.matrixOf("coefficients", targets))
	return n.withFloats(elementwise.Add, scores, n.Floats("intercepts")...)
}

func linearClassifier(n *node) []graph.Port {
	n.Ignore("multi_class") // says how it was trained
	labels := n.textsOrIntegers("classlabels_strings", "classlabels_ints")
	targets := cmp.Or(len(n.Floats("intercepts")), labels.Len())
	scores := linearScores(n, targets)
	switch {
	case targets == labels.Len():
		return []graph.Port{n.bestLabels(labels, scores), n.transformScores(scores)}
	case targets != 1 || labels.Len() != 2:
		return n.Fail("there are %d intercepts for %d classes", targets, labels.Len())
	case n.scoreTransform() == "NONE":
		return []graph.Port{n.bestLabels(labels, n.bothClasses(scores, 0)), n.bothClasses(scores, 1)}
	default:
		both := n.bothClasses(scores, 0)
		return []graph.Port{n.bestLabels(labels, both), n.transformScores(both)}
	}
}

// svmKernel compares each row of features with each support vector.
func svmKernel(n *node, vectors int) graph.Port {
	x, support := n.features(), n.matrixOf("support_vectors", vectors)
	parameters := append(n.Floats("kernel_params"), 0, 0, 0)
	gamma, offset, degree := parameters[0], parameters[1], parameters[2]
	kind := n.Choice("kernel_type", "LINEAR", "POLY", "RBF", "SIGMOID")
	if kind == "RBF" {
		return n.Unary(elementwise.Exp, n.withFloats(elementwise.Mul, n.Add(classic.SquaredDistances{}, x, support), -gamma))
	}
	dots := n.Add(linear.MatMul{TransposeB: true}, x, support)
	if kind == "LINEAR" {
		return dots
	}
	dots = n.withFloats(elementwise.Add, n.withFloats(elementwise.Mul, dots, gamma), offset)
	if kind == "POLY" {
		return n.withFloats(elementwise.Pow, dots, degree)
	}
	return n.Unary(elementwise.Tanh, dots)
}

// svmScores weighs the kernel's values or, without support vectors, the features themselves.
func svmScores(n *node, vectors, targets int) graph.Port {
	x := n.features()
	if vectors > 0 {
		x = svmKernel(n, vectors)
	}
	n.Ignore("kernel_type", "kernel_params", "support_vectors")
	return n.withFloats(elementwise.Add, n.Add(linear.MatMul{TransposeB: true}, x, n.matrixOf("coefficients", targets)), n.Floats("rho")...)
}

func svmRegressor(n *node) []graph.Port {
	scores := svmScores(n, n.Integer("n_supports", 0), 1)
	if n.Flag("one_class", false) {
		scores = n.Add(elementwise.Select{}, n.withFloats(elementwise.Greater, scores, 0), n.Like(1, scores), n.Like(-1, scores))
	}
	return []graph.Port{n.transformScores(scores)}
}

func svmClassifier(n *node) []graph.Port {
	labels, perClass := n.textsOrIntegers("classlabels_strings", "classlabels_ints"), n.Integers("vectors_per_class")
	slopes, shifts, vectors := n.Floats("prob_a"), n.Floats("prob_b"), 0
	for _, count := range perClass {
		vectors += count
	}
	if vectors == 0 {
		scores := svmScores(n, 0, labels.Len())
		return []graph.Port{n.bestLabels(labels, scores), n.transformScores(scores)}
	}
	if len(perClass) != labels.Len() {
		return n.Fail("vectors_per_class has %d counts for %d classes", len(perClass), labels.Len())
	}
	contests := n.AddNode(classic.OneVsOne{Vectors: perClass},
		svmKernel(n, vectors), n.matrixOf("coefficients", labels.Len()-1), n.Const(tensor.Vector(n.Floats("rho")...)))
	scores := contests.Out(0)
	if len(slopes) > 0 {
		logits := n.Unary(elementwise.Neg, n.withFloats(elementwise.Add, n.withFloats(elementwise.Mul, scores, slopes...), shifts...))
		scores = n.Add(classic.CouplePairs{Classes: labels.Len()}, n.Unary(elementwise.Sigmoid, logits))
	} else if labels.Len() == 2 {
		scores = n.bothClasses(scores, 0)
	}
	return []graph.Port{n.bestLabels(labels, contests.Out(1)), n.transformScores(scores)}
}
