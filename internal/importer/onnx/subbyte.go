package onnx

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

// No tensor holds integers of less than a byte. Weights of those types serve only the ops that
// would give the same result if they were whole bytes.

type subByteType struct {
	bits   int
	signed bool
}

var subByteTypes = map[onnxpb.TensorProto_DataType]subByteType{
	onnxpb.TensorProto_INT4: {4, true}, onnxpb.TensorProto_UINT4: {4, false},
	onnxpb.TensorProto_INT2: {2, true}, onnxpb.TensorProto_UINT2: {2, false},
}

// subBytes is an initializer of such a type, and its widened form once an op has asked for it.
type subBytes struct {
	def     *onnxpb.TensorProto
	widened *tensor.Tensor
}

// widenSubBytes gives such an op its weights as bytes.
func (s *scope) widenSubBytes(opType string, inputs []graph.Port) (err error) {
	if opType != "DequantizeLinear" && opType != "Cast" && opType != "GatherBlockQuantized" {
		return nil
	}
	for i, p := range inputs {
		weights := s.subBytes[p.Node]
		if weights == nil {
			continue
		}
		if weights.widened == nil {
			if weights.widened, err = s.decodeSubBytes(weights.def); err != nil {
				return fmt.Errorf("initializer %q: %w", weights.def.GetName(), err)
			}
		}
		inputs[i] = s.graph.Add(p.Node.Name(), graph.Const{Value: weights.widened}).From(p.Node).Out(0)
	}
	return nil
}

// isWidened reports whether p is such weights, as bytes.
func (f *file) isWidened(p graph.Port) bool {
	for _, weights := range f.subBytes {
		if weights.widened != nil && weights.widened == p.Desc().Value {
			return true
		}
	}
	return false
}

func (f *file) decodeSubBytes(def *onnxpb.TensorProto) (*tensor.Tensor, error) {
	kind, shape := subByteTypes[onnxpb.TensorProto_DataType(def.GetDataType())], importer.Convert[int](def.GetDims())
	count, err := importer.CountElements(f.limits, tensor.Uint8, shape)
	if err != nil {
		return nil, err
	}
	perByte := 8 / kind.bits
	packed, err := f.decodeAs(tensor.Uint8, tensor.Shape{(count + perByte - 1) / perByte}, def)
	if err != nil {
		return nil, err
	}
	dtype, source, values := tensor.Uint8, packed.Bytes(), make([]byte, count)
	if kind.signed {
		dtype = tensor.Int8
	}
	for i := range values {
		atTop := source[i/perByte] << (8 - kind.bits*(i%perByte+1)) // the first element is in the lowest bits
		values[i] = atTop >> (8 - kind.bits)
		if kind.signed {
			values[i] = byte(int8(atTop) >> (8 - kind.bits))
		}
	}
	return memory.Adopt(dtype, shape, values)
}
