package fuse_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestSpelledOutRotaryEmbeddings(t *testing.T) {
	rotary := func(negated int, angles ...int) func(*sketch) port {
		return func(s *sketch) port {
			x := s.input(2, 3, 5, 8)
			halves := []port{s.do(array.Slice{}, x, s.ints(0), s.ints(4), s.ints(-1)), s.do(array.Slice{}, x, s.ints(4), s.ints(math.MaxInt64), s.ints(3))}
			turned := s.do(array.Concat{}, s.of(elementwise.Neg, halves[negated]), halves[1-negated], s.ints(-1))
			return s.add(s.mul(x, s.input(angles...)), s.mul(s.input(angles...), turned))
		}
	}
	expectRewrites(t, rewriteCases{
		"an angle for each element": {"Rotary", rotary(1, 2, 1, 5, 8)},
		"one angle for a row":       {"Rotary", rotary(1, 1, 3, 1, 1)},
		"the other half negated":    {"Mul Slice Neg Slice Concat Mul Add", rotary(0, 1, 1, 5, 8)},
	})
}

func TestAttentionSharesRepeatedHeads(t *testing.T) {
	attention := func(queries int, repeated func(*sketch) port) func(*sketch) port {
		return func(s *sketch) port {
			scores := s.add(s.do(linear.MatMul{TransposeB: true}, s.input(2, 6, queries, 4), repeated(s)), s.input(2, 6, queries, 7))
			return s.do(linear.MatMul{}, s.do(nn.Softmax{Axis: -1}, scores), repeated(s))
		}
	}
	spread := func(batch int) func(*sketch) port {
		return func(s *sketch) port {
			x := s.do(array.ExpandDims{}, s.input(batch, 2, 7, 4), s.ints(2))
			return s.do(array.Reshape{}, s.do(array.BroadcastTo{Mutual: true}, x, s.ints(2, 1, 3, 7, 4)), s.ints(-1, 6, 7, 4))
		}
	}
	uncounted := func(s *sketch) port {
		x := s.do(array.ExpandDims{}, s.input(2, 2, 7, 4), s.ints(2))
		shape := s.graph.Add("shape", graph.Input{Name: fmt.Sprint("shape", len(s.feeds)), Desc: graph.Describe(tensor.Int64, 4)})
		s.feeds[shape.Op.(graph.Input).Name] = tensor.Vector[int64](2, 6, 7, 4)
		return s.do(array.Reshape{}, s.do(array.BroadcastTo{Mutual: true}, x, s.ints(2, 1, 3, 7, 4)), shape.Out(0))
	}
	gathered := func(heads ...int64) func(*sketch) port {
		return func(s *sketch) port { return s.do(indexing.Gather{}, s.input(2, 2, 7, 4), s.ints(heads...), s.ints(1)) }
	}
	expectRewrites(t, rewriteCases{
		"one query":           {"GroupHeads GroupHeads Attention", attention(1, spread(2))},
		"some queries":        {"GroupHeads GroupHeads Attention", attention(9, spread(2))},
		"many queries":        {"GroupHeads GroupHeads Attention", attention(30, spread(2))},
		"a repeated sequence": {"GroupHeads GroupHeads Attention", attention(2, spread(1))},
		"counted in the run":  {"GroupHeads GroupHeads Attention", attention(1, uncounted)},
		"gathered":            {"Attention", attention(3, gathered(0, 0, 0, 1, 1, 1))},
		"gathered in turn":    {"Gather Gather Attention", attention(3, gathered(0, 1, 0, 1, 0, 1))},
	})
}

// integers are random, of so many bits.
func (s *sketch) integers(dtype tensor.DType, bits int, shape ...int) port {
	t := op.Must(tensor.New(dtype, shape...))
	for i := range t.Bytes() {
		t.Bytes()[i] = byte(s.random.IntN(1 << bits))
		if dtype == tensor.Int8 {
			t.Bytes()[i] -= 1 << (bits - 1)
		}
	}
	return s.do(graph.Const{Value: t})
}

func (s *sketch) rowsOf(table port) port {
	n := s.graph.Add("rows", graph.Input{Name: "rows", Desc: graph.Describe(tensor.Int64, -1)})
	s.feeds["rows"] = tensor.Vector[int64](2, -1, 0)
	return s.do(indexing.Gather{}, table, n.Out(0))
}

// small keeps sums near one, where the tests' tolerance is meant to be used.
func (s *sketch) small(dtype tensor.DType, shape ...int) port {
	t := s.noise(shape...)
	for i := range t.Len() {
		op.Values[float32](t)[i] /= 1024
	}
	return s.do(graph.Const{Value: op.Must(t.Convert(dtype))})
}

func TestWeightsInBlocksStayPacked(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Int8, tensor.Uint8} {
		for i, bits := range []int{2, 4, 8, 2, 4, 8} {
			blocks := func(s *sketch, axis int, shape, scales []int) port {
				inputs := []port{s.integers(dtype, bits, shape...), s.small(tensor.Float32, scales...), s.integers(dtype, bits, scales...)}
				return s.do(quant.Dequantize{Granularity: quant.Granularity{Axis: axis, Block: 16}}, inputs[:2+i%2]...)
			}
			t.Run(fmt.Sprint(dtype, i), func(t *testing.T) {
				expectRewrite(t, "BlockGather", func(s *sketch) port { return s.rowsOf(blocks(s, 1, []int{5, 48}, []int{5, 3})) })
				expectRewrite(t, "Gather Gather"+[]string{"", " Gather"}[i%2]+" Dequantize", func(s *sketch) port { return s.rowsOf(blocks(s, 1, []int{5, 40}, []int{5, 3})) })
				expectRewrite(t, "BlockMatMul", func(s *sketch) port {
					y := s.add(s.do(linear.MatMul{}, s.input(2, 40), blocks(s, 0, []int{40, 5}, []int{3, 5})), s.weights(5))
					return s.mul(s.input(2, 5), s.of(elementwise.Tanh, s.add(y, s.input(2, 5))))
				})
			})
		}
	}
}

func TestTablesAreWidenedAfterTheyAreGathered(t *testing.T) {
	table := func(axis int, scales ...int) func(*sketch) port {
		return func(s *sketch) port {
			o := quant.Dequantize{Granularity: quant.Granularity{Axis: axis}}
			return s.rowsOf(s.do(o, s.integers(tensor.Uint8, 8, 5, 6), s.weights(scales...), s.integers(tensor.Uint8, 8, scales...)))
		}
	}
	halves := func(s *sketch) port {
		return s.do(elementwise.Cast{To: tensor.Float32}, s.small(tensor.Float16, 300, 250))
	}
	expectRewrites(t, rewriteCases{
		"one scale":     {"Gather Dequantize", table(0)},
		"by column":     {"Gather Dequantize", table(1, 6)},
		"by row":        {"Gather Gather Gather Dequantize", table(0, 5)},
		"half floats":   {"Gather Cast", func(s *sketch) port { return s.rowsOf(halves(s)) }},
		"their product": {"MatMul", func(s *sketch) port { return s.do(linear.MatMul{}, s.input(2, 300), halves(s)) }},
	})
}
