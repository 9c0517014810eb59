package onnx

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/internal/onnx/onnxpb"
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

// widenSubBytes gives such an op its weights as bytes.
func (s *scope) widenSubBytes(opType string, inputs []graph.Port) error {
	if opType != "DequantizeLinear" && opType != "Cast" {
		return nil
	}
	for i, p := range inputs {
		if def := s.subBytes[p.Node]; def != nil {
			t, err := s.decodeSubBytes(def)
			if err != nil {
				return fmt.Errorf("initializer %q: %w", def.GetName(), err)
			}
			inputs[i] = s.graph.Add(p.Node.Name(), graph.Const{Value: t}).From(p.Node).Out(0)
		}
	}
	return nil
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
		if values[i] = atTop >> (8 - kind.bits); kind.signed {
			values[i] = byte(int8(atTop) >> (8 - kind.bits))
		}
	}
	return memory.Adopt(dtype, shape, values)
}
