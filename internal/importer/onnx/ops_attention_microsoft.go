package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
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
		*part = x
		if rank == 4 && i > 0 {
			continue // cached by an earlier run, with its bias
		}
		if n.Has(projectionBias) {
			size := n.Dimension(x, 2)
			x = n.Binary(elementwise.Add, x, n.Add(array.SliceBySize{}, n.In(projectionBias), n.vector(start), n.vector(size)))
			start = n.Binary(elementwise.Add, start, size)
		}
		*part = n.splitHeads(x, heads)
		if rank == 4 {
			n.Fail("the query must have 3 dimensions")
		}
	}
	earlier := n.Int(0)
	if n.Has(pastKey) || n.Has(pastValue) {
		earlier = a.remember(n.In(pastKey), n.In(pastValue))
	}
	a.microsoftMasks(mask, bias, earlier)
	scores := a.masked(a.scores())
	return []graph.Port{a.joinHeads(a.mix(a.weights(scores))), a.key, a.value, n.narrowed(scores)}[:max(min(n.outputs(), 4), 1)]
}

// microsoftMasks applies a bias, and a mask that holds zeros for the keys to hide, or where each sequence ends
// and then perhaps where each starts.
func (a *attention) microsoftMasks(maskInput, biasInput int, past graph.Port) {
	hidden := float64(a.Float("mask_filter_value", -10000))
	if a.Has(maskInput) {
		switch mask, rank := a.ranked(maskInput, 2, 1, 3); rank {
		case 1:
			batch := a.Dimension(a.query, 0)
			bounds := a.Add(array.Reshape{}, mask, a.vector(a.Int(-1), batch))
			// Starts that are left out are zeros, and any longer form is refused.
			missing := a.Binary(elementwise.Sub, a.Int(2), a.Dimension(bounds, 0))
			padded := a.Add(array.Pad{Strict: true}, bounds, a.vector(a.Int(0), a.Int(0), missing, a.Int(0)))
			a.limit(a.Add(indexing.Gather{}, padded, a.Int(0)))
			a.allow(a.Binary(elementwise.GreaterEqual, a.keyPlaces(), a.perSequence(a.Add(indexing.Gather{}, padded, a.Int(1)))))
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
	const pastKey, pastValue, lastPlaces, totalLength, cos, sin, positions, bias, sink = 3, 4, 5, 6, 7, 8, 9, 10, 11
	n.Choice("k_quant_type", "NONE")
	n.Choice("v_quant_type", "NONE")
	n.onlyInteger("kv_cache_bit_width", 0)
	a := newAttention(n)
	if smooth := n.Integer("smooth_softmax", 0) == 1; n.Has(sink) {
		a.sink = n.In(sink)
	} else if smooth {
		a.sink = n.Int(0)
	}
	a.splitGroups()
	count, total := n.Dimension(a.query, 2), n.Add(array.Reshape{}, n.asInt64(n.In(totalLength)), n.Ints())
	lengths := n.Binary(elementwise.Add, a.perSequence(n.In(lastPlaces)), n.Int(1))
	// A first prompt starts at zero in every sequence, however much of it is padding.
	first := n.Binary(elementwise.Equal, count, total)
	past := n.Add(elementwise.Select{}, first, n.Int(0), n.Binary(elementwise.Sub, lengths, count))
	if interleaved := n.Flag("rotary_interleaved", false); n.Flag("do_rotary", false) {
		places := n.Add(array.Squeeze{}, a.queryPlaces(past), n.Ints(1, 3))
		if n.Has(positions) {
			// For a first prompt, ONNX Runtime counts on from the first position that it is given.
			given, _ := n.ranked(positions, 2)
			start := n.Add(array.SliceBySize{}, given, n.Ints(0, 0), n.Ints(1, 1))
			places = n.Add(elementwise.Select{}, first, n.Binary(elementwise.Add, start, places), given)
		}
		r := rotation{cos: n.In(cos), sin: n.In(sin), interleaved: interleaved}.at(n, places)
		a.query, a.key = r.turn(n, a.query), r.turn(n, a.key)
	}
	if n.Has(pastKey) || n.Has(pastValue) {
		a.key, a.value = n.Add(nn.AppendCache{}, n.In(pastKey), a.key, past, total), n.Add(nn.AppendCache{}, n.In(pastValue), a.value, past, total)
	}
	a.causal(past)
	a.limit(lengths)
	if window := n.Integer("local_window_size", -1); window >= 0 {
		a.allow(n.Binary(elementwise.Greater, a.keyPlaces(), n.Binary(elementwise.Sub, a.queryPlaces(past), n.Int(window))))
	}
	if n.Has(bias) {
		a.addBias(n.In(bias))
	}
	seen := a.allowed
	scores := a.masked(a.capped(a.scores()))
	weights := a.weights(scores)
	outputs := []graph.Port{a.joinHeads(a.mix(weights)), a.key, a.value}
	switch shown := n.Integer("qk_output", 0); {
	case shown < 0 || shown > 2:
		n.Fail("qk_output %d is not supported", shown)
	case shown > 0 && n.wants(len(outputs)):
		if shown == 1 { // which has zeros for the keys that are hidden
			weights = n.Add(elementwise.Select{}, seen, scores, n.Like(0, scores))
		}
		outputs = append(outputs, n.narrowed(n.Add(array.Slice{}, weights, n.Ints(0), n.vector(total), n.Ints(-1))))
	}
	return outputs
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
