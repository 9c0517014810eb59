package onnx

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

var dtypes = map[onnxpb.TensorProto_DataType]tensor.DType{
	onnxpb.TensorProto_FLOAT: tensor.Float32, onnxpb.TensorProto_DOUBLE: tensor.Float64,
	onnxpb.TensorProto_FLOAT16: tensor.Float16, onnxpb.TensorProto_BFLOAT16: tensor.BFloat16,
	onnxpb.TensorProto_INT8: tensor.Int8, onnxpb.TensorProto_INT16: tensor.Int16,
	onnxpb.TensorProto_INT32: tensor.Int32, onnxpb.TensorProto_INT64: tensor.Int64,
	onnxpb.TensorProto_UINT8: tensor.Uint8, onnxpb.TensorProto_UINT16: tensor.Uint16,
	onnxpb.TensorProto_UINT32: tensor.Uint32, onnxpb.TensorProto_UINT64: tensor.Uint64,
	onnxpb.TensorProto_COMPLEX64: tensor.Complex64, onnxpb.TensorProto_COMPLEX128: tensor.Complex128,
	onnxpb.TensorProto_BOOL: tensor.Bool, onnxpb.TensorProto_STRING: tensor.String,
}

func dtypeOf(code int64) (tensor.DType, error) {
	kind := onnxpb.TensorProto_DataType(code)
	dtype, ok := dtypes[kind]
	if !ok || int64(kind) != code {
		return tensor.Unknown, fmt.Errorf("type %s is not supported", strings.ToLower(kind.String()))
	}
	return dtype, nil
}

// descOf reads a declared type. A dimension that has a name, or a negative size, is unknown.
func descOf(declared *onnxpb.TypeProto) (graph.Desc, error) {
	switch v := declared.GetValue().(type) {
	case nil:
		return graph.Desc{}, nil
	case *onnxpb.TypeProto_TensorType:
		return tensorDesc(v.TensorType)
	case *onnxpb.TypeProto_SequenceType:
		return graph.Desc{DType: tensor.Opaque}, nil
	case *onnxpb.TypeProto_OptionalType:
		return graph.Desc{}, nil
	default:
		return graph.Desc{}, errors.New("maps, sparse tensors and opaque values are not supported")
	}
}

func tensorDesc(declared *onnxpb.TypeProto_Tensor) (d graph.Desc, err error) {
	d.Ranked = declared.GetShape() != nil
	for _, dim := range declared.GetShape().GetDim() {
		size := -1
		if dim.DimValue != nil {
			size = int(max(dim.GetDimValue(), -1))
		}
		d.Shape = append(d.Shape, size)
	}
	if declared.GetElemType() != 0 {
		d.DType, err = dtypeOf(int64(declared.GetElemType()))
	}
	return d, err
}
