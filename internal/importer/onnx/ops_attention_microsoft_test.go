package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestGroupQueryAttention(t *testing.T) {
	type in = opstest.Tensors
	const gqa = "com.microsoft.GroupQueryAttention"
	oneHead := func(name string, value any) attrs { return attrs{"num_heads": 1, "kv_num_heads": 1, name: value} }
	flat, square, ln3 := shaped(1, 2, 1), shaped(1, 1, 2, 2), float32(math.Log(3))
	prompt := func(q, k, v *tensor.Tensor, rest ...*tensor.Tensor) in {
		return append(in{q, k, v, nil, nil, tensor.Vector[int32](1), tensor.Scalar[int32](2)}, rest...)
	}
	zeros, values, pairs := flat(0, 0), flat(6, 12), shaped(1, 2, 2)(1, 0, 1, 0)
	runCases(t, []opCase{
		{Name: "defaults", Op: gqa, Attrs: oneHead("k_quant_type", "NONE"), In: prompt(zeros, zeros, values), Want: in{flat(6, 9)}},
		{Name: "a quantised cache", Op: gqa, Attrs: oneHead("v_quant_type", "PER_TENSOR"), In: prompt(zeros, zeros, values), Err: "v_quant_type"},
		{Name: "smooth", Op: gqa, Attrs: oneHead("smooth_softmax", 1), In: prompt(zeros, zeros, values), Want: in{flat(3, 6)}},
		{Name: "a sink", Op: gqa, Attrs: oneHead("smooth_softmax", 0), In: prompt(zeros, zeros, values, nil, nil, nil, nil, shaped(1)(ln3)), Want: in{flat(1.5, 3.6)}},
		{Name: "scores", Op: gqa, Attrs: oneHead("qk_output", 1), In: prompt(flat(1, 2), flat(3, 4), values), Want: in{nil, nil, nil, square(3, 0, 6, 8)}},
		{Name: "weights", Op: gqa, Attrs: oneHead("qk_output", 2), In: prompt(zeros, zeros, values), Want: in{nil, nil, nil, square(1, 0, 0.5, 0.5)}},
		// Each position is a quarter turn on from the one before.
		{Name: "a prompt counts on from its first position", Op: gqa, Attrs: oneHead("do_rotary", 1),
			In:   prompt(pairs, pairs, pairs, shaped(3, 1)(1, 0, -1), shaped(3, 1)(0, 1, 0), opstest.T[int64]([]int{1, 2}, 1, 0)),
			Want: in{nil, square(0, 1, -1, 0)}},
	})
}

func TestMicrosoftMasksScoresAndStatistics(t *testing.T) {
	type in = opstest.Tensors
	three, one := shaped(1, 3, 1), shaped(1, 1, 1)
	bounded := func(bounds ...int32) in {
		return in{three(2, 6, 9), shaped(1, 3)(0, 0, 1), nil, tensor.Vector(bounds...)}
	}
	runCases(t, []opCase{
		{Name: "an end and a start", Op: "com.microsoft.Attention", Attrs: attrs{"num_heads": 1}, In: bounded(2, 1), Want: in{three(6, 6, 6)}},
		{Name: "a longer mask", Op: "com.microsoft.Attention", Attrs: attrs{"num_heads": 1}, In: bounded(3, 0, 3, 0, 3), Err: "pad"},
		{Name: "scores", Op: "com.microsoft.MultiHeadAttention", Attrs: attrs{"num_heads": 1},
			In: in{one(2), three(1, 2, 3), three(0, 0, 0)}, Want: in{nil, nil, nil, shaped(1, 1, 1, 3)(2, 4, 6)}},
		{Name: "statistics", Op: "com.microsoft.SkipLayerNormalization",
			In: in{shaped(1, 1, 2)(0, 4), shaped(1, 1, 2)(1, 1), shaped(2)(1, 1)}, Want: in{shaped(1, 1, 2)(-1, 1), one(3), one(0.5)}},
		{Name: "wide tables", Op: "com.microsoft.RotaryEmbedding", Attrs: attrs{"num_heads": 1, "rotary_embedding_dim": 2},
			In: in{shaped(1, 1, 4)(1, 2, 3, 4), tensor.Vector[int64](1), shaped(2, 2)(1, 0, 1, 1), shaped(2, 2)(0, 1, 0, 0)}, Want: in{shaped(1, 1, 4)(-2, 1, 3, 4)}},
	})
}

func TestFewBitWeights(t *testing.T) {
	type in = opstest.Tensors
	levels, scales := opstest.T[uint8]([]int{1, 8}, 0xc6, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88, 0x98), shaped(1, 2)(0.5, 10)
	sizes, a, groups := attrs{"K": 9, "N": 1, "block_size": 8}, shaped(1, 9)(1, 2, 0, 0, 0, 0, 0, 0, 0), tensor.Vector[int32](1, 0, 0, 0, 0, 0, 0, 0, 0)
	// Beside 127, a third rounds to nothing.
	uneven, sixteen := shaped(1, 2)(127, 1.0/3), func(level int) attrs { return attrs{"K": 2, "N": 1, "block_size": 16, "accuracy_level": level} }
	runCases(t, []opCase{
		{Name: "groups", Op: "com.microsoft.MatMulNBits", Attrs: sizes, In: in{a, levels, scales, shaped(1, 2)(8, 7), groups}, Want: in{shaped(1, 1)(-6)}},
		{Name: "groups leave out packed zeros", Op: "com.microsoft.MatMulNBits", Attrs: sizes, In: in{a, levels, scales, tensor.Vector[uint8](0), groups}, Want: in{shaped(1, 1)(-16)}},
		{Name: "exact", Op: "com.microsoft.MatMulNBits", Attrs: sixteen(1), In: in{uneven, levels, shaped(1)(3)}, Want: in{shaped(1, 1)(-758)}},
		{Name: "rounded", Op: "com.microsoft.MatMulNBits", Attrs: sixteen(4), In: in{uneven, levels, shaped(1)(3)}, Want: in{shaped(1, 1)(-762)}},
		{Name: "three bits", Op: "com.microsoft.MatMulNBits", Attrs: attrs{"K": 9, "N": 1, "block_size": 8, "bits": 3}, In: in{a, levels, scales}, Err: "3 bits"},
		{Name: "a table", Op: "com.microsoft.GatherBlockQuantized", Attrs: attrs{"block_size": 8},
			In: in{levels, tensor.Scalar[int64](0), scales}, Want: in{shaped(16)(-1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10)}},
		{Name: "its columns", Op: "com.microsoft.GatherBlockQuantized", Attrs: attrs{"block_size": 8, "gather_axis": 1},
			In: in{levels, tensor.Scalar[int64](0), scales}, Err: "first axis"},
	})
}
