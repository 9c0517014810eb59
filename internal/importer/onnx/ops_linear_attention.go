package onnx

import (
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/lists"
)

// These layers carry a state of fixed size from run to run, where attention would carry a growing cache.
func init() {
	family := table{"LinearAttention": linearAttention, "CausalConvWithState": causalConv}
	register(family)
	registerIn(domainMicrosoft, family)
}

// linearAttention keeps a [key size, value size] matrix for each head. Each step may decay it, writes its key's value,
// or by the delta rule the error in that value, and reads it with its queries.
func linearAttention(n *node) []graph.Port {
	const past, decay, rate = 3, 4, 5
	n.Ignore("chunk_size")
	rule, queries, heads := n.Choice("update_rule", "gated_delta", "gated", "delta", "linear"), n.positive("q_num_heads"), n.positive("kv_num_heads")
	if queries%heads != 0 || n.Has(decay) != strings.HasPrefix(rule, "gated") || n.Has(rate) != strings.HasSuffix(rule, "delta") {
		return n.Fail("the heads (%d and %d) or the optional inputs do not suit the rule %q", queries, heads, rule)
	}
	matrices := func(input int, shape ...int) graph.Port {
		x, _ := n.ranked(input, 3)
		return n.Add(array.Reshape{CopyZeros: true}, n.widened(x), n.Ints(append([]int{0, 0}, shape...)...))
	}
	query, key, value := matrices(0, heads, queries/heads, -1), matrices(1, heads, 1, -1), matrices(2, heads, 1, -1)
	initial, stateType := n.Add(array.Fill{}, n.vector(n.Dimension(key, 0), n.Int(heads), n.Dimension(key, 4), n.Dimension(value, 4)), n.Like(0, key)), n.In(0)
	if n.Has(past) {
		initial, stateType = n.widened(n.In(past)), n.In(past)
	}

	l := n.site().newLoop()
	l.trips = n.Add(lists.CommonLength{Axes: []int{1, 1, 1}}, query, key, value)
	now := func(x graph.Port) graph.Port { return l.add(indexing.Gather{}, l.take(x), l.turn(), l.integer(1)) }
	state := l.carry(initial, graph.Desc{DType: n.known(initial).DType})
	memory, k, v := state.current, now(key), now(value)
	if n.Has(decay) {
		memory = l.add(elementwise.Binary{Fn: elementwise.Mul}, memory, now(n.Unary(elementwise.Exp, matrices(decay, heads, -1, 1))))
	}
	if n.Has(rate) {
		v = l.add(elementwise.Binary{Fn: elementwise.Mul}, now(matrices(rate, -1, 1, 1)), l.add(elementwise.Binary{Fn: elementwise.Sub}, v, l.add(linear.MatMul{}, k, memory)))
	}
	state.next = l.add(elementwise.Binary{Fn: elementwise.Add}, memory, l.add(linear.MatMul{TransposeA: true}, k, v))
	read := l.stack(l.add(linear.MatMul{}, now(query), state.next), graph.Desc{})
	l.close()

	y := n.Add(array.Reshape{CopyZeros: true}, n.Add(array.MoveAxis{From: 0, To: 1}, read()), n.Ints(0, 0, -1))
	return []graph.Port{n.narrowed(n.scaledFor(y, query)), n.Add(elementwise.CastLike{}, state.final, stateType)}
}

// causalConv convolves each channel of [batch, channels, length] with the end of the previous run's input before it.
func causalConv(n *node) []graph.Port {
	const bias, past = 2, 3
	n.onlyInteger("ndim", 1)
	x, _ := n.ranked(0, 3)
	overlap := n.Binary(elementwise.Sub, n.Dimension(n.In(1), 2), n.Int(1))
	whole := n.Add(array.Pad{}, x, n.vector(overlap, n.Int(0)), n.Like(0, x), n.Ints(2))
	if n.Has(past) {
		whole = n.Add(array.Concat{}, n.In(past), x, n.Int(2))
	}
	y := n.Add(linear.Conv{}, n.ChannelsLast(n.widened(whole)), n.convFilter(n.widened(n.In(1))))
	if n.Has(bias) {
		y = n.Binary(elementwise.Add, y, n.widened(n.In(bias)))
	}
	if n.Choice("activation", "none", "silu", "swish") != "none" {
		y = n.Unary(elementwise.Swish, y)
	}
	kept := n.Add(array.Slice{}, whole, n.vector(n.Dimension(x, 2)), n.vector(n.Dimension(whole, 2)), n.Ints(2))
	return []graph.Port{n.narrowed(n.ChannelsFirst(y)), kept}
}
