package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
)

func init() {
	registerIn(domainMicrosoft, table{
		"Attention":           projectedAttention,
		"QAttention":          quantizedAttention,
		"MultiHeadAttention":  multiHeadAttention,
		"GroupQueryAttention": groupQueryAttention,
	})
}

// projectedAttention gets its queries, keys and values from one product.
func projectedAttention(n *node) []graph.Port {
	const mask, past, bias = 3, 4, 5
	x, _ := n.ranked(0, 3)
	return attendToProjections(n, n.plusInput(n.Add(linear.MatMul{}, x, n.In(1)), 2), mask, past, bias)
}

func quantizedAttention(n *node) []graph.Port {
	const bias, inputScale, weightScale, mask, inputZero, weightZero, past = 2, 3, 4, 5, 6, 7, 8
	if n.Has(past + 1) {
		return n.Fail("input %d is not supported", past+1)
	}
	x, _ := n.ranked(0, 3)
	return attendToProjections(n, floatProduct(n, x, n.In(inputScale), n.Optional(inputZero), weightScale, weightZero, bias)[0], mask, past, past+1)
}

// attendToProjections takes queries, keys and values side by side, and the numbers of the node's optional inputs.
func attendToProjections(n *node, projections graph.Port, mask, past, bias int) []graph.Port {
	n.onlyInteger("do_rotary", 0)
	n.onlyInteger("past_present_share_buffer", 0)
	n.Ignore("rotary_embedding_dim")
	split := []graph.Port{projections, n.Int(-1)}
	if sizes := n.Integers("qkv_hidden_sizes"); sizes != nil {
		split = append(split, n.Ints(sizes...))
	}
	a, heads, parts := newAttention(n), n.positive("num_heads"), n.Emit(array.Split{N: 3}, split...)
	a.query, a.key, a.value = n.splitHeads(parts[0], heads), n.splitHeads(parts[1], heads), n.splitHeads(parts[2], heads)
	earlier := n.Int(0)
	if n.Has(past) {
		both := n.Emit(array.Unpack{N: 2}, n.In(past))
		earlier = a.remember(both[0], both[1])
	}
	a.microsoftMasks(mask, bias, earlier)
	outputs := []graph.Port{a.joined(a.scores())}
	if n.wants(1) {
		outputs = append(outputs, n.Add(array.Pack{}, a.key, a.value))
	}
	return outputs
}

func multiHeadAttention(n *node) []graph.Port {
	const projectionBias, mask, bias, pastKey, pastValue = 3, 4, 5, 6, 7
	a, heads := newAttention(n), n.positive("num_heads")
	start := n.Int(0) // of the next part of the projections' bias
	for i, part := range []*graph.Port{&a.query, &a.key, &a.value} {
		x, rank := n.ranked(i, 3, 4)
		if *part = x; rank == 4 && i > 0 {
			continue // cached by an earlier run, with its bias
		}
		if n.Has(projectionBias) {
			size := n.Dimension(x, 2)
			x = n.Binary(elementwise.Add, x, n.Add(array.SliceBySize{}, n.In(projectionBias), n.vector(start), n.vector(size)))
			start = n.Binary(elementwise.Add, start, size)
		}
		if *part = n.splitHeads(x, heads); rank == 4 {
			n.Fail("the query must have 3 dimensions")
		}
	}
	earlier := n.Int(0)
	if n.Has(pastKey) || n.Has(pastValue) {
		earlier = a.remember(n.In(pastKey), n.In(pastValue))
	}
	a.microsoftMasks(mask, bias, earlier)
	return []graph.Port{a.joined(a.scores()), a.key, a.value}[:max(min(n.outputs(), 3), 1)]
}

// microsoftMasks applies a bias, and a mask that holds each sequence's length, or zeros for the keys to hide.
func (a *attention) microsoftMasks(maskInput, biasInput int, past graph.Port) {
	hidden := float64(a.Float("mask_filter_value", -10000))
	if a.Has(maskInput) {
		switch mask, rank := a.ranked(maskInput, 2, 1, 3); rank {
		case 1:
			a.limit(a.Add(array.Reshape{}, mask, a.vector(a.Dimension(a.query, 0)))) // which refuses the form with starts too
		case 2:
			a.allow(a.unsqueezed(a.Binary(elementwise.Greater, mask, a.Like(0, mask)), 1, 2))
		default:
			a.allow(a.unsqueezed(a.Binary(elementwise.Greater, mask, a.Like(0, mask)), 1))
		}
		a.settle(hidden)
	}
	if a.Flag("unidirectional", false) {
		a.causal(past)
	}
	if a.Has(biasInput) {
		a.addBias(a.In(biasInput))
	}
}

// groupQueryAttention is causal attention on a cache in which each sequence has a length of its own.
func groupQueryAttention(n *node) []graph.Port {
	const pastKey, pastValue, lastPlaces, totalLength, cos, sin, positions, bias = 3, 4, 5, 6, 7, 8, 9, 10
	n.onlyInteger("qk_output", 0)
	if n.Integer("smooth_softmax", 0) > 0 {
		n.Fail("smooth_softmax is not supported")
	}
	a := newAttention(n)
	a.splitGroups()
	count, total := n.Dimension(a.query, 2), n.Add(array.Reshape{}, n.asInt64(n.In(totalLength)), n.Ints())
	lengths := n.Binary(elementwise.Add, a.perSequence(n.In(lastPlaces)), n.Int(1))
	// A first prompt starts at zero in every sequence, however much of it is padding.
	past := n.Add(elementwise.Select{}, n.Binary(elementwise.Equal, count, total), n.Int(0), n.Binary(elementwise.Sub, lengths, count))
	if interleaved := n.Flag("rotary_interleaved", false); n.Flag("do_rotary", false) {
		places := n.Add(array.Squeeze{}, a.queryPlaces(past), n.Ints(1, 3))
		if n.Has(positions) {
			places, _ = n.ranked(positions, 2)
		}
		r := rotation{cos: n.In(cos), sin: n.In(sin), interleaved: interleaved, width: n.Binary(elementwise.Mul, n.Dimension(n.In(cos), 1), n.Int(2))}.at(n, places)
		a.query, a.key = r.turn(n, a.query), r.turn(n, a.key)
	}
	if n.Has(pastKey) || n.Has(pastValue) {
		a.key, a.value = n.cached(n.In(pastKey), a.key, past, total), n.cached(n.In(pastValue), a.value, past, total)
	}
	a.causal(past)
	a.limit(lengths)
	if window := n.Integer("local_window_size", -1); window >= 0 {
		a.allow(n.Binary(elementwise.Greater, a.keyPlaces(), n.Binary(elementwise.Sub, a.queryPlaces(past), n.Int(window))))
	}
	if n.Has(bias) {
		a.addBias(n.In(bias))
	}
	return []graph.Port{a.joined(a.capped(a.scores())), a.key, a.value}
}

// splitGroups reads the query, key and value, which may all be in input 0.
func (a *attention) splitGroups() {
	queries, keys := a.positive("num_heads"), a.positive("kv_num_heads")
	x, _ := a.ranked(0, 3)
	if a.Has(1) {
		a.query, a.key, a.value = a.splitHeads(x, queries), a.splitHeads(a.In(1), keys), a.splitHeads(a.In(2), keys)
		return
	}
	parts := a.Emit(array.Split{N: 3}, a.splitHeads(x, queries+2*keys), a.Int(1), a.Ints(queries, keys, keys))
	a.query, a.key, a.value = parts[0], parts[1], parts[2]
}

// cached gives at least total rows for each sequence: its first past rows of cache, then those of fresh, then zeros.
func (n *node) cached(cache, fresh, past, total graph.Port) graph.Port {
	rows := n.Add(array.Pad{}, n.Add(array.Concat{}, cache, fresh, n.Int(2)), n.Ints(0, 0, 0, 0, 0, 0, 1, 0))
	room, past := n.Dimension(cache, 2), n.Add(array.Reshape{}, past, n.Ints(-1, 1))
	places := n.upTo(n.Binary(elementwise.Maximum, total, room))
	inFresh := n.Binary(elementwise.Minimum, n.Binary(elementwise.Sub, places, past), n.Dimension(fresh, 2))
	sources := n.Add(elementwise.Select{}, n.Binary(elementwise.Less, places, past), places, n.Binary(elementwise.Add, room, inFresh))
	return n.Add(indexing.Gather{BatchDims: 1, NoNegative: true}, rows, sources, n.Int(2))
}
