package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// With queries of zeros, attention gives the mean of the values that each may see.
func TestAttention(t *testing.T) {
	type in = opstest.Tensors
	one, two, three, flat := shaped(1, 1, 1, 1), shaped(1, 1, 2, 1), shaped(1, 1, 3, 1), shaped(1, 2, 1)
	zeros, values, ln3 := two(0, 0), two(2, 6), float32(math.Log(3))
	runCases(t, []opCase{
		{Name: "default scale", Op: "Attention", In: in{shaped(1, 1, 1, 4)(2*ln3, 0, 0, 0), shaped(1, 1, 2, 4)(0, 0, 0, 0, 1, 0, 0, 0), values}, Want: in{one(5)}},
		{Name: "causal with a cache", Op: "Attention", Attrs: attrs{"is_causal": 1}, In: in{zeros, zeros, values, nil, one(0), one(1)},
			Want: in{two(1.5, 3), three(0, 0, 0), three(1, 2, 6)}},
		{Name: "short mask", Op: "Attention", In: in{zeros, zeros, values, opstest.T([]int{1, 1}, true)}, Want: in{two(2, 2)}},
		{Name: "added mask", Op: "Attention", Attrs: attrs{"qk_matmul_output_mode": 3}, In: in{one(0), zeros, values, shaped(1, 2)(ln3, 0)},
			Want: in{one(3), nil, nil, shaped(1, 1, 1, 2)(0.75, 0.25)}},
		{Name: "shared heads", Op: "Attention", Attrs: attrs{"q_num_heads": 4, "kv_num_heads": 2},
			In: in{shaped(1, 1, 4)(0, 0, 0, 0), shaped(1, 1, 2)(0, 0), shaped(1, 1, 2)(7, 9)}, Want: in{shaped(1, 1, 4)(7, 7, 9, 9)}},
		{Name: "modified scores", Op: "ai.onnx.preview.FlexAttention", Attrs: attrs{"score_mod": graphDef("s", "t", nodeDef("t = Neg(s)"))},
			In: in{one(ln3), two(0, 1), values}, Want: in{one(3)}},
		{Name: "lengths", Op: "com.microsoft.Attention", Attrs: attrs{"num_heads": 1},
			In: in{flat(2, 6), shaped(1, 3)(0, 0, 1), shaped(3)(0, 0, 1), tensor.Vector[int32](1)}, Want: in{flat(3, 3)}},
		{Name: "padding", Op: "com.microsoft.MultiHeadAttention", Attrs: attrs{"num_heads": 1},
			In: in{flat(0, 0), flat(0, 0), flat(2, 6), shaped(3)(0, 0, 1), opstest.T[int32]([]int{1, 2}, 0, 1)}, Want: in{flat(7, 7)}},
		{Name: "cache with room", Op: "com.microsoft.GroupQueryAttention", Attrs: attrs{"num_heads": 1, "kv_num_heads": 1},
			In:   in{shaped(1, 1, 3)(0, 0, 6), nil, nil, three(1, 9, 9), three(2, 9, 9), tensor.Vector[int32](1), tensor.Scalar[int32](2)},
			Want: in{shaped(1, 1, 1)(4), three(1, 0, 0), three(2, 6, 0)}},
	})
}

func TestRotaryEmbedding(t *testing.T) {
	type in = opstest.Tensors
	row := shaped(1, 1, 4)
	// Position 1 is a quarter turn.
	x, cos, sin, position := row(1, 2, 3, 4), shaped(2, 2)(1, 1, 0, 0), shaped(2, 2)(0, 0, 1, 1), opstest.T[int64]([]int{1, 1}, 1)
	runCases(t, []opCase{
		{Name: "halves", Op: "RotaryEmbedding", Attrs: attrs{"num_heads": 1}, In: in{x, cos, sin, position}, Want: in{row(-3, -4, 1, 2)}},
		{Name: "neighbours", Op: "RotaryEmbedding", Attrs: attrs{"num_heads": 1, "interleaved": 1}, In: in{x, cos, sin, position}, Want: in{row(-2, 1, -4, 3)}},
		{Name: "in part", Op: "RotaryEmbedding", Attrs: attrs{"num_heads": 1, "rotary_embedding_dim": 2},
			In: in{x, shaped(1, 1, 1)(0), shaped(1, 1, 1)(1)}, Want: in{row(-2, 1, 3, 4)}},
		{Name: "first position", Op: "com.microsoft.RotaryEmbedding", In: in{x, tensor.Vector[int64](1), cos, sin}, Want: in{row(-3, -4, 1, 2)}},
	})
}

func TestLayersWithState(t *testing.T) {
	type in = opstest.Tensors
	steps, state, line := shaped(1, 2, 1), shaped(1, 1, 1, 1), shaped(1, 1, 2)
	ones, halving := steps(1, 1), float32(math.Log(0.5))
	runCases(t, []opCase{
		{Name: "sums", Op: "LinearAttention", Attrs: attrs{"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear"},
			In: in{steps(1, 10), ones, steps(2, 3)}, Want: in{steps(2, 50), state(5)}},
		{Name: "gated delta", Op: "LinearAttention", Attrs: attrs{"q_num_heads": 1, "kv_num_heads": 1},
			In: in{ones, ones, steps(4, 0), state(16), steps(halving, halving), steps(0.5, 0.5)}, Want: in{steps(6, 1.5), state(1.5)}},
		{Name: "first run", Op: "CausalConvWithState", In: in{line(1, 2), line(10, 1)}, Want: in{line(1, 12), shaped(1, 1, 1)(2)}},
		{Name: "later run", Op: "CausalConvWithState", In: in{line(1, 2), line(10, 1), nil, shaped(1, 1, 1)(7)}, Want: in{line(71, 12), shaped(1, 1, 1)(2)}},
	})
}

func TestFusedNorms(t *testing.T) {
	type in = opstest.Tensors
	row, pair, ids := shaped(1, 1, 2), shaped(2), opstest.T[int32]([]int{1, 1}, 1)
	runCases(t, []opCase{
		{Name: "with the sum", Op: "com.microsoft.SkipLayerNormalization", In: in{row(1, 2), row(0, 2), pair(2, 3), pair(10, 10), pair(0, 1)},
			Want: in{row(8, 13), nil, nil, row(1, 5)}},
		{Name: "bias", Op: "com.microsoft.SkipSimplifiedLayerNormalization", In: in{row(1, 2), row(0, 2), pair(5, 5), pair(0, 3)}, Want: in{row(1, 7)}},
		{Name: "mask", Op: "com.microsoft.EmbedLayerNormalization", In: in{ids, nil, shaped(2, 2)(0, 0, 1, 2), shaped(1, 2)(4, 1), nil, pair(2, 3), pair(0, 0), ids},
			Want: in{row(2, -3), tensor.Vector[int32](1), row(5, 3)}},
	})
}
