package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
)

// attention expands scaled dot-product attention, for all the ops that are forms of it.
// Its tensors are [batch, heads, length, size].
type attention struct {
	*node
	query, key, value graph.Port
	// bias is added to the scores, and so is hidden where allowed is false. Both ports are optional.
	bias, allowed graph.Port
	hidden        float64
	// sink, which is optional, is a score for each head that takes its share of the weights and has no value.
	sink graph.Port
}

// newAttention hides keys by the lowest number, as ONNX Runtime does, so that a row with none to see is not NaN.
func newAttention(n *node) *attention { return &attention{node: n, hidden: -math.MaxFloat32} }

// splitHeads turns [batch, length, heads*size] into [batch, heads, length, size].
func (n *node) splitHeads(x graph.Port, heads int) graph.Port {
	return n.Add(array.Transpose{}, n.Add(array.Reshape{CopyZeros: true}, x, n.Ints(0, 0, heads, -1)), n.Ints(0, 2, 1, 3))
}

// joinHeads undoes splitHeads.
func (n *node) joinHeads(x graph.Port) graph.Port {
	return n.Add(array.Reshape{CopyZeros: true}, n.Add(array.Transpose{}, x, n.Ints(0, 2, 1, 3)), n.Ints(0, 0, -1))
}

// remember puts earlier keys and values before the new ones, and returns how many those are.
func (a *attention) remember(keys, values graph.Port) graph.Port {
	a.key, a.value = a.Add(nn.AppendCache{}, keys, a.key), a.Add(nn.AppendCache{}, values, a.value)
	return a.Dimension(keys, 2)
}

func (a *attention) addBias(bias graph.Port) {
	bias = a.widened(bias)
	if a.bias.Node != nil {
		bias = a.Binary(elementwise.Add, a.bias, bias)
	}
	a.bias = bias
}

func (a *attention) allow(allowed graph.Port) {
	if a.allowed.Node != nil {
		allowed = a.Binary(elementwise.And, a.allowed, allowed)
	}
	a.allowed = allowed
}

// keyPlaces numbers the keys.
func (a *attention) keyPlaces() graph.Port { return a.upTo(a.Dimension(a.key, 2)) }

// queryPlaces numbers the queries from past on, down a column.
func (a *attention) queryPlaces(past graph.Port) graph.Port {
	return a.Binary(elementwise.Add, a.unsqueezed(a.upTo(a.Dimension(a.query, 2)), 1), past)
}

// causal hides from each query the keys that come after it.
func (a *attention) causal(past graph.Port) {
	a.allow(a.Binary(elementwise.LessEqual, a.keyPlaces(), a.queryPlaces(past)))
}

// limit hides the keys beyond each sequence's length.
func (a *attention) limit(lengths graph.Port) {
	a.allow(a.Binary(elementwise.Less, a.keyPlaces(), a.perSequence(lengths)))
}

// perSequence lines up one integer for each sequence of the batch with the scores.
func (a *attention) perSequence(x graph.Port) graph.Port {
	return a.Add(array.Reshape{}, a.asInt64(x), a.Ints(-1, 1, 1, 1))
}

// grouped repeats each head of keys or values for the query heads that share it.
func (a *attention) grouped(x graph.Port) graph.Port {
	if heads := a.known(x).Dim(1); heads == 1 || heads > 0 && heads == a.known(a.query).Dim(1) {
		return x
	}
	queries := a.Dimension(a.query, 1)
	return a.Add(indexing.Gather{}, x, a.Binary(elementwise.Div, a.upTo(queries), a.Binary(elementwise.Div, queries, a.Dimension(x, 1))), a.Int(1))
}

// scores gives the scaled product of each query and key.
func (a *attention) scores() graph.Port {
	return a.scaledFor(a.Add(linear.MatMul{TransposeB: true}, a.widened(a.query), a.grouped(a.widened(a.key))), a.query)
}

// scaledFor multiplies x by the scale attribute. Without one, it divides by the square root of a query's size.
func (n *node) scaledFor(x, query graph.Port) graph.Port {
	if scale := n.Float("scale", 0); scale != 0 {
		return n.BinaryWith(elementwise.Mul, x, float64(scale))
	}
	return n.Binary(elementwise.Mul, x, n.Unary(elementwise.Rsqrt, n.Add(elementwise.CastLike{}, n.Dimension(query, -1), n.widened(n.Like(0, query)))))
}

// capped squashes the scores to within the softcap attribute, if that is positive.
func (a *attention) capped(scores graph.Port) graph.Port {
	softcap := a.Float("softcap", 0)
	if softcap <= 0 {
		return scores
	}
	bound := a.Like(float64(softcap), scores)
	return a.Binary(elementwise.Mul, a.Unary(elementwise.Tanh, a.Binary(elementwise.Div, scores, bound)), bound)
}

// settle turns what has been hidden so far into a bias of the given value.
func (a *attention) settle(hidden float64) {
	if a.allowed.Node != nil {
		like := a.widened(a.query)
		a.addBias(a.Add(elementwise.Select{}, a.allowed, a.Like(0, like), a.Like(hidden, like)))
		a.allowed = graph.Port{}
	}
}

func (a *attention) masked(scores graph.Port) graph.Port {
	a.settle(a.hidden)
	if a.bias.Node == nil {
		return scores
	}
	return a.Binary(elementwise.Add, scores, a.bias)
}

func (a *attention) weights(scores graph.Port) graph.Port {
	if a.sink.Node == nil {
		return a.Add(nn.Softmax{Axis: -1}, scores)
	}
	column := a.vector(a.Dimension(scores, 0), a.Dimension(scores, 1), a.Dimension(scores, 2), a.Int(1))
	sinks := a.Add(array.BroadcastTo{}, a.Add(array.Reshape{}, a.Add(elementwise.CastLike{}, a.sink, scores), a.Ints(-1, 1, 1)), column)
	weights := a.Add(nn.Softmax{Axis: -1}, a.Add(array.Concat{}, scores, sinks, a.Int(-1)))
	return a.Add(array.Slice{}, weights, a.Ints(0), a.Ints(-1), a.Ints(-1))
}

func (a *attention) mix(weights graph.Port) graph.Port {
	return a.Add(elementwise.CastLike{}, a.Add(linear.MatMul{}, weights, a.grouped(a.Add(elementwise.CastLike{}, a.value, weights))), a.query)
}

// joined gives the result as [batch, length, heads*size].
func (a *attention) joined(scores graph.Port) graph.Port {
	return a.joinHeads(a.mix(a.weights(a.masked(scores))))
}
