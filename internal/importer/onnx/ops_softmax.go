package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/train"
)

func init() {
	register(table{
		"Softmax":    softmax(false),
		"LogSoftmax": softmax(true),
		"Hardmax": func(n *node) []graph.Port {
			axis, trailing := n.softmaxAxis()
			return n.As(reduce.Hardmax{Axis: axis, Trailing: trailing})
		},
		"NegativeLogLikelihoodLoss": func(n *node) []graph.Port { return []graph.Port{n.labelLoss(n.In(0))} },
		"SoftmaxCrossEntropyLoss": func(n *node) []graph.Port {
			logs := n.Add(nn.Softmax{Axis: 1, Log: true}, n.In(0))
			return []graph.Port{n.labelLoss(logs), logs}
		},
	})
}

// softmaxAxis also says whether the axes after it count too, as they do before opset 13.
func (n *node) softmaxAxis() (axis int, trailing bool) {
	if n.opset >= 13 {
		return n.Integer("axis", -1), false
	}
	axis = n.Integer("axis", 1)
	if axis == -1 || axis >= 0 && axis == n.In(0).Desc().Rank()-1 {
		return -1, false
	}
	return axis, true
}

func softmax(log bool) mapping {
	return func(n *node) []graph.Port {
		axis, trailing := n.softmaxAxis()
		return n.As(nn.Softmax{Axis: axis, Trailing: trailing, Log: log})
	}
}

func (n *node) labelLoss(logs graph.Port) graph.Port {
	each := n.AddNode(train.LabelLoss{Ignores: n.Given("ignore_index"), Ignored: n.Integer("ignore_index", 0)}, logs, n.In(1), n.Optional(2))
	switch n.Choice("reduction", "mean", "sum", "none") {
	case "none":
		return each.Out(0)
	case "sum":
		return n.Add(reduce.Reduce{}, each.Out(0))
	default: // as a ratio of means, which cannot overflow a narrow type
		mean := reduce.Reduce{Kind: reduce.ReduceMean}
		return n.Binary(elementwise.Div, n.Add(mean, each.Out(0)), n.Add(mean, each.Out(1)))
	}
}
