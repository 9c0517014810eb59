package fuse_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// levels sketches quantised layers. Its scales are powers of two, so floats round nothing and fusing must change no result.
type levels struct {
	*sketch
	dtype tensor.DType
}

func (s levels) constant(t *tensor.Tensor) port { return s.do(graph.Const{Value: t}) }

// zeros returns zero points near the middle of the type's range.
func (s levels) zeros(shape ...int) port {
	t := op.Must(tensor.New(s.dtype, shape...))
	for i := range t.Bytes() {
		t.Bytes()[i] = byte(s.random.IntN(20) - 10)
		if s.dtype == tensor.Uint8 {
			t.Bytes()[i] += 128
		}
	}
	return s.constant(t)
}

func (s levels) round(x port, scale float32) port { return s.roundLike(scale, s.zeros())(x) }

func (s levels) roundLike(scale float32, zero port) func(port) port {
	return func(x port) port {
		return s.do(quant.Dequantize{}, s.do(quant.Quantize{}, x, s.number(scale), zero), s.number(scale), zero)
	}
}

// kernel returns dequantised weights with a scale for each index of an axis.
func (s levels) kernel(axis int, shape ...int) port {
	scales := make([]float32, shape[axis])
	for i := range scales {
		scales[i] = 1 / float32(int(32)<<s.random.IntN(2))
	}
	by, scale, zero := quant.Granularity{Axis: axis}, s.constant(tensor.Vector(scales...)), s.zeros(shape[axis])
	return s.do(quant.Dequantize{Granularity: by}, s.do(quant.Quantize{Granularity: by}, s.weights(shape...), scale, zero), scale, zero)
}

// conv is a convolution as ONNX has it, with the channels first.
func (s levels) conv(x port, in, out, groups int) port {
	o := linear.Conv{Window: linear.Window{Padding: linear.PadSameUpper}, Groups: groups}
	return s.first(s.do(o, s.last(x), s.permute(s.kernel(0, out, in/groups, 3, 3), 2, 3, 1, 0), s.round(s.weights(out), 1.0/16)))
}

func (s levels) image(channels int) port { return s.round(s.input(2, channels, 5, 6), 1.0/16) }

func (s levels) dynamic(x port, bias bool) port {
	own := s.graph.Add("n", quant.QuantizeRange{}, x)
	weights := s.do(quant.Quantize{}, s.weights(8, 9), s.number(1.0/32), s.zeros())
	sums := s.do(quant.Product{}, s.do(quant.Quantize{}, x, own.Out(0), own.Out(1)), weights, own.Out(1), s.zeros())
	y := s.mul(s.do(elementwise.Cast{To: tensor.Float32}, sums), s.mul(own.Out(0), s.weights(9)))
	if bias {
		return s.add(s.weights(9), y)
	}
	return y
}

func TestQuantizedPatterns(t *testing.T) {
	relu := func(s levels, x port) port { return s.of(elementwise.Relu, x) }
	pool := nn.Pool{Window: linear.Window{Strides: []int{2, 2}, Pads: []int{1, 1, 1, 1}}, Kernel: []int{3, 3}}
	for i, c := range []struct {
		want  string
		build func(s levels) port
	}{
		{"Quantize Transpose QuantizedConv Dequantize Transpose", func(s levels) port { return s.round(s.conv(s.image(3), 3, 10, 1), 0.25) }},
		{"Quantize Transpose QuantizedConv MoveAxis", func(s levels) port { return s.conv(s.image(4), 4, 6, 2) }},
		{"Quantize Transpose QuantizedConv QuantizedConv Dequantize Transpose", func(s levels) port {
			x := s.round(relu(s, s.conv(s.image(3), 3, 20, 1)), 0.25)
			return s.round(s.do(elementwise.Clip{}, s.conv(x, 20, 20, 20), s.number(0), s.number(6)), 0.125)
		}},
		{"Quantize Transpose QuantizedConv QuantizedConv QuantizedAdd Dequantize Transpose", func(s levels) port {
			x := s.round(s.conv(s.image(3), 3, 8, 1), 0.25)
			return s.round(relu(s, s.add(x, s.round(s.conv(x, 8, 8, 1), 2))), 1)
		}},
		{"Quantize QuantizedMatMul Dequantize", func(s levels) port {
			return s.round(s.do(linear.MatMul{TransposeB: true}, s.round(s.input(3, 7), 1.0/16), s.kernel(0, 5, 7)), 0.125)
		}},
		{"QuantizeRange Quantize QuantizedMatMul", func(s levels) port { return s.dynamic(s.input(2, 3, 8), true) }},
		{"QuantizeRange Quantize QuantizedMatMul", func(s levels) port { return s.dynamic(s.input(1, 8), false) }},
		{"Quantize Pool Flatten Dequantize", func(s levels) port {
			round := s.roundLike(1.0/16, s.zeros())
			return round(s.do(array.Flatten{Axis: 1}, round(s.do(pool, round(s.input(1, 5, 6, 17))))))
		}},
		{"Quantize QuantizedLookup Dequantize", func(s levels) port {
			x := s.image(4)
			return s.round(s.mul(x, s.round(s.of(elementwise.Sigmoid, x), 1.0/128)), 1.0/32)
		}},
		{"Quantize Quantize QuantizedLookup Concat Dequantize", func(s levels) port {
			round := s.roundLike(1.0/8, s.zeros())
			return round(s.do(array.Concat{}, round(s.input(2, 3, 5, 6)), s.image(4), s.do(graph.Const{Value: tensor.Scalar[int64](1)})))
		}},

		// Scales along the summed axis, a float input, two sources, and a bias finer than the sums are left to floats.
		{"Quantize Dequantize MatMul", func(s levels) port { return s.do(linear.MatMul{}, s.round(s.input(3, 7), 1.0/16), s.kernel(0, 7, 7)) }},
		{"MatMul", func(s levels) port { return s.do(linear.MatMul{}, s.input(3, 7), s.kernel(1, 7, 5)) }},
		{"Quantize Dequantize Quantize Dequantize Mul Quantize Dequantize", func(s levels) port { return s.round(s.mul(s.image(2), s.image(2)), 0.25) }},
		{"Quantize QuantizedMatMul Quantize Dequantize", func(s levels) port {
			return s.round(s.do(linear.MatMul{}, s.round(s.input(3, 2), 2), s.kernel(1, 2, 5), s.weights(5)), 1.0/32)
		}},
	} {
		for _, dtype := range []tensor.DType{tensor.Uint8, tensor.Int8} {
			t.Run(fmt.Sprint(i, dtype), func(t *testing.T) {
				expectRewrite(t, c.want, func(s *sketch) port { return c.build(levels{s, dtype}) })
			})
		}
	}
}
