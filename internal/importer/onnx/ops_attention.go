package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{"Attention": standardAttention})
	registerIn(domainPreview, table{"FlexAttention": flexAttention})
}

func standardAttention(n *node) []graph.Port {
	const mask, pastKey, pastValue, lengths = 3, 4, 5, 6
	a, rank := newAttention(n), 4
	if n.Given("q_num_heads") && n.In(0).Desc().Rank() != 4 {
		rank = 3
	}
	a.query, _ = n.ranked(0, rank)
	a.key, _ = n.ranked(1, rank)
	a.value, _ = n.ranked(2, rank)
	n.Ignore("q_num_heads", "kv_num_heads")
	if rank == 3 {
		heads := n.positive("kv_num_heads")
		a.query, a.key, a.value = n.splitHeads(a.query, n.positive("q_num_heads")), n.splitHeads(a.key, heads), n.splitHeads(a.value, heads)
	}
	past := n.Int(0)
	if n.Has(pastKey) || n.Has(pastValue) {
		past = a.remember(n.In(pastKey), n.In(pastValue))
	}
	if n.Has(mask) {
		a.useMask(n.In(mask))
	}
	if n.Flag("is_causal", false) {
		a.causal(past)
	}
	if n.Has(lengths) {
		a.limit(n.In(lengths))
	}
	const afterMask = 2
	shown := n.Integer("qk_matmul_output_mode", 0)
	if n.wants(3) && shown == afterMask {
		a.hidden = math.Inf(-1)
	}
	var stages [4]graph.Port
	if shown < 0 || shown >= len(stages) {
		return n.Fail("qk_matmul_output_mode %d is not supported", shown)
	}
	stages[0] = a.scores()
	stages[1] = a.capped(stages[0])
	stages[2] = a.masked(stages[1])
	stages[3] = a.weights(a.inSoftmaxPrecision(stages[2]))
	y := a.mix(stages[3])
	if rank == 3 {
		y = n.joinHeads(y)
	}
	return []graph.Port{y, a.key, a.value, n.narrowed(stages[shown])}[:max(min(n.outputs(), 4), 1)]
}

// useMask takes a mask that says which keys to see, or what to add to their scores.
// Since opset 24 it may stop short, which hides the other keys.
func (a *attention) useMask(mask graph.Port) {
	dtype := mask.Desc().DType
	if dtype == tensor.Unknown {
		a.Fail("cannot tell whether the mask holds booleans")
	}
	if a.opset >= 24 {
		filler := a.Const(tensor.Scalar(false))
		if dtype != tensor.Bool {
			filler = a.Like(math.Inf(-1), mask)
		}
		missing := a.Binary(elementwise.Sub, a.Dimension(a.key, 2), a.Dimension(mask, -1))
		mask = a.Add(array.Pad{Strict: true}, mask, a.vector(a.Int(0), missing), filler, a.Ints(-1))
	}
	if dtype == tensor.Bool {
		a.allow(mask)
	} else {
		a.addBias(mask)
	}
}

func (a *attention) inSoftmaxPrecision(scores graph.Port) graph.Port {
	if a.Given("softmax_precision") {
		return a.Add(elementwise.Cast{To: a.dtype("softmax_precision", tensor.Float32)}, scores)
	}
	return scores
}

func flexAttention(n *node) []graph.Port {
	a := newAttention(n)
	a.query, _ = n.ranked(0, 4)
	a.key, _ = n.ranked(1, 4)
	a.value, _ = n.ranked(2, 4)
	scores := n.modified("score_mod", a.inSoftmaxPrecision(a.scores()))
	return []graph.Port{a.mix(n.modified("prob_mod", a.weights(scores)))}
}

// modified passes x through an optional subgraph.
func (n *node) modified(attribute string, x graph.Port) graph.Port {
	if !n.Given(attribute) {
		return x
	}
	b := n.site().newBody()
	argument := b.argument(n.known(x).Like())
	results := b.run(n.subgraph(attribute), []graph.Port{argument})
	if len(results) != 1 {
		n.Fail("%s has %d outputs, want one", attribute, len(results))
		return x
	}
	function := b.seal(attribute, append([]graph.Port{argument}, b.takeAll(b.captured)...), results)
	return n.Add(graph.Call{Body: function}, append([]graph.Port{x}, b.captured...)...)
}
