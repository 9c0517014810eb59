package tfpb

import (
	"fmt"

	"github.com/gerun/gerun/tensor"
)

var dtypes = map[DataType]tensor.DType{
	DataType_DT_FLOAT: tensor.Float32, DataType_DT_DOUBLE: tensor.Float64,
	DataType_DT_HALF: tensor.Float16, DataType_DT_BFLOAT16: tensor.BFloat16,
	DataType_DT_INT8: tensor.Int8, DataType_DT_INT16: tensor.Int16,
	DataType_DT_INT32: tensor.Int32, DataType_DT_INT64: tensor.Int64,
	DataType_DT_UINT8: tensor.Uint8, DataType_DT_UINT16: tensor.Uint16,
	DataType_DT_UINT32: tensor.Uint32, DataType_DT_UINT64: tensor.Uint64,
	DataType_DT_COMPLEX64: tensor.Complex64, DataType_DT_COMPLEX128: tensor.Complex128,
	DataType_DT_BOOL: tensor.Bool, DataType_DT_STRING: tensor.String,
	DataType_DT_QINT8: tensor.Int8, DataType_DT_QINT16: tensor.Int16, DataType_DT_QINT32: tensor.Int32,
	DataType_DT_QUINT8: tensor.Uint8, DataType_DT_QUINT16: tensor.Uint16,
	DataType_DT_RESOURCE: tensor.Opaque, DataType_DT_VARIANT: tensor.Opaque,
}

// DType returns gerun's element type for TensorFlow's, or for a reference to it.
func (x DataType) DType() (tensor.DType, error) {
	const referenceOffset = 100
	if x > referenceOffset {
		x -= referenceOffset
	}
	dtype, ok := dtypes[x]
	if !ok {
		return tensor.Unknown, fmt.Errorf("type %s is not supported", x)
	}
	return dtype, nil
}

// Shape returns the dimensions, with -1 for each that is not known.
func (x *TensorShapeProto) Shape() (shape tensor.Shape) {
	for _, dim := range x.GetDim() {
		shape = append(shape, int(max(dim.GetSize(), -1)))
	}
	return shape
}

// TypeOf returns TensorFlow's type for one of gerun's, unless that is Opaque.
func TypeOf(dtype tensor.DType) (DataType, bool) {
	for code, known := range dtypes {
		if known == dtype && dtype != tensor.Opaque {
			return code, true
		}
	}
	return DataType_DT_INVALID, false
}
