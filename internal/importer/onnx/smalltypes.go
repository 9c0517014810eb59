package onnx

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/tensor"
)

// No tensor has integers of less than a byte, or floats of less than two. Their values are held as bytes and as float32,
// and the importer remembers the model's type, for the ops that round to it.

// smallType is such a type.
type smallType struct {
	bits   int
	signed bool
	float  *quant.Minifloat // nil for an integer
}

var smallTypes = map[onnxpb.TensorProto_DataType]*smallType{
	onnxpb.TensorProto_INT4: {bits: 4, signed: true}, onnxpb.TensorProto_UINT4: {bits: 4},
	onnxpb.TensorProto_INT2: {bits: 2, signed: true}, onnxpb.TensorProto_UINT2: {bits: 2},

	onnxpb.TensorProto_FLOAT8E4M3FN:   {bits: 8, float: &quant.Minifloat{ExponentBits: 4, MantissaBits: 3, Bias: 7, Largest: 448}},
	onnxpb.TensorProto_FLOAT8E4M3FNUZ: {bits: 8, float: &quant.Minifloat{ExponentBits: 4, MantissaBits: 3, Bias: 8, Largest: 240, NoNegativeZero: true}},
	onnxpb.TensorProto_FLOAT8E5M2:     {bits: 8, float: &quant.Minifloat{ExponentBits: 5, MantissaBits: 2, Bias: 15, Largest: 57344, Infinite: true}},
	onnxpb.TensorProto_FLOAT8E5M2FNUZ: {bits: 8, float: &quant.Minifloat{ExponentBits: 5, MantissaBits: 2, Bias: 16, Largest: 57344, NoNegativeZero: true}},
	onnxpb.TensorProto_FLOAT4E2M1:     {bits: 4, float: &quant.Minifloat{ExponentBits: 2, MantissaBits: 1, Bias: 1, Largest: 6}},
}

// smallTypeOf returns nil for any other type.
func smallTypeOf[Code int | int32](code Code) *smallType {
	return smallTypes[onnxpb.TensorProto_DataType(code)]
}

// smallReaders are the ops, besides those that move elements, that know what to do with such values.
var smallReaders = setOf("QuantizeLinear DequantizeLinear GatherBlockQuantized Cast CastLike Shape Size")

// holder is the type of the tensors that hold the values.
func (t *smallType) holder() tensor.DType {
	switch {
	case t.float != nil:
		return tensor.Float32
	case t.signed:
		return tensor.Int8
	default:
		return tensor.Uint8
	}
}

// lowest is the least value of an integer type.
func (t *smallType) lowest() float64 {
	if t.signed {
		return -float64(int(1) << (t.bits - 1))
	}
	return 0
}

// value is the byte that holds the integer in the lowest bits of code.
func (t *smallType) value(code uint8) uint8 {
	atTop := code << (8 - t.bits)
	if t.signed {
		return uint8(int8(atTop) >> (8 - t.bits))
	}
	return atTop >> (8 - t.bits)
}

// smallWeights is an initializer of such a type, and its widened form once an op has asked for it.
type smallWeights struct {
	def     *onnxpb.TensorProto
	widened *tensor.Tensor
}

// widenSmallInputs gives an op its weights of small types in the tensors that hold them, or refuses if it cannot take them.
func (s *scope) widenSmallInputs(opType string, inputs []graph.Port) (err error) {
	for i, p := range inputs {
		weights := s.smallWeights[p.Node]
		if weights == nil && s.small[p] == nil {
			continue
		}
		if !smallReaders[opType] && !movingOps[opType] {
			return fmt.Errorf("input %d has a type of 8-bit floats or of fewer bits, which is not supported here", i)
		}
		if weights == nil {
			continue
		}
		if weights.widened == nil {
			weights.widened, err = s.decodeSmall(weights.def)
			if err != nil {
				return fmt.Errorf("initializer %q: %w", weights.def.GetName(), err)
			}
		}
		inputs[i] = s.graph.Add(p.Node.Name(), graph.Const{Value: weights.widened}).From(p.Node).Out(0)
		s.small[inputs[i]] = smallTypeOf(weights.def.GetDataType())
	}
	return nil
}

func (f *file) decodeSmall(def *onnxpb.TensorProto) (*tensor.Tensor, error) {
	kind, shape := smallTypeOf(def.GetDataType()), importer.Convert[int](def.GetDims())
	count, err := importer.CountElements(f.limits, kind.holder(), shape)
	if err != nil {
		return nil, err
	}
	perByte := 8 / kind.bits
	packed, err := f.decodeAs(tensor.Uint8, tensor.Shape{(count + perByte - 1) / perByte}, def)
	if err != nil {
		return nil, err
	}
	source, values := packed.Bytes(), make([]byte, count)
	for i := range values {
		values[i] = kind.value(source[i/perByte] >> (i % perByte * kind.bits)) // the first element is in the lowest bits
	}
	if kind.float == nil {
		return memory.Adopt(kind.holder(), shape, values)
	}
	var meanings [256]float32
	for code := range meanings {
		meanings[code] = kind.float.Decode(uint8(code))
	}
	numbers := make([]float32, count)
	for i, code := range values {
		numbers[i] = meanings[code]
	}
	return tensor.Wrap(numbers, shape...)
}

// castToSmall rounds x to the type. Integers wrap around.
func (n *node) castToSmall(x graph.Port, to *smallType) []graph.Port {
	n.small = to
	if to.float != nil {
		const noInfinityOrNaN = 4
		return n.Emit(quant.RoundToMinifloat{Type: *to.float, Saturate: n.Flag("saturate", true) || to.bits == noInfinityOrNaN}, x)
	}
	if !n.known(x).DType.IsInteger() { // halves go away from zero
		x = n.asFloat32(x)
		x = n.Binary(elementwise.Add, x, n.BinaryWith(elementwise.Mul, n.Unary(elementwise.Sign, x), 0.5))
	}
	raised := n.BinaryWith(elementwise.Sub, n.asInt64(x), to.lowest())
	wrapped := n.BinaryWith(elementwise.BitwiseAnd, raised, float64(int(1)<<to.bits-1))
	return n.Emit(elementwise.Cast{To: to.holder()}, n.BinaryWith(elementwise.Add, wrapped, to.lowest()))
}

func (n *node) quantizeToSmall(to *smallType) []graph.Port {
	n.Ignore("output_dtype")
	if to.float == nil {
		n.small = to
		levels := n.Add(quant.Quantize{Granularity: granularity(n), To: to.holder()}, n.Inputs()...)
		return n.Emit(elementwise.Clip{}, levels, n.Like(to.lowest(), levels), n.Like(to.lowest()+float64(int(1)<<to.bits-1), levels))
	}
	y := n.Binary(elementwise.Div, n.asFloat32(n.In(0)), n.spreadOverFirst(1))
	if n.Has(2) {
		y = n.Binary(elementwise.Add, y, n.spreadOverFirst(2))
	}
	return n.castToSmall(y, to)
}

func (n *node) dequantizeMinifloats() []graph.Port {
	x := n.In(0)
	if n.Has(2) {
		x = n.Binary(elementwise.Sub, x, n.spreadOverFirst(2))
	}
	y := n.Binary(elementwise.Mul, x, n.spreadOverFirst(1))
	if dtype := optionalType(n, "output_dtype"); dtype != tensor.Unknown {
		return n.Emit(elementwise.Cast{To: dtype}, y)
	}
	return n.Emit(elementwise.CastLike{}, y, n.In(1))
}

// spreadOverFirst gives each element of input 0 its scale or zero point, from that input.
func (n *node) spreadOverFirst(input int) graph.Port {
	return n.Add(quant.SpreadScales{Granularity: granularity(n)}, n.In(0), n.In(input))
}

// isWidened reports whether p holds values of a small type.
func (f *file) isWidened(p graph.Port) bool { return f.small[p] != nil }
