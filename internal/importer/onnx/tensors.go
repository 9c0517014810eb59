package onnx

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

func (f *file) decodeTensor(p *onnxpb.TensorProto) (*tensor.Tensor, error) {
	dtype, err := dtypeOf(int64(p.GetDataType()))
	if err != nil {
		return nil, err
	}
	return f.decodeAs(dtype, importer.Convert[int](p.GetDims()), p)
}

func (f *file) decodeAs(dtype tensor.DType, shape tensor.Shape, p *onnxpb.TensorProto) (*tensor.Tensor, error) {
	count, err := importer.CountElements(f.limits, dtype, shape)
	if err != nil {
		return nil, err
	}
	raw := p.GetRawData()
	if p.GetDataLocation() == onnxpb.TensorProto_EXTERNAL {
		raw, err = f.readExternal(p.GetExternalData(), int64(count*dtype.Size()))
		if err != nil {
			return nil, err
		}
	}
	if len(raw) > 0 {
		return memory.Adopt(dtype, shape, raw)
	}
	if dtype == tensor.String {
		return tensor.Wrap(p.GetStringData(), shape...)
	}
	return memory.Adopt(dtype, shape, typedValues(dtype, p).Bytes())
}

// typedValues returns a vector with the bytes of the list that holds values of that type.
func typedValues(dtype tensor.DType, p *onnxpb.TensorProto) *tensor.Tensor {
	switch dtype {
	case tensor.Float32, tensor.Complex64:
		return tensor.Vector(p.GetFloatData()...)
	case tensor.Float64, tensor.Complex128:
		return tensor.Vector(p.GetDoubleData()...)
	case tensor.Int64:
		return tensor.Vector(p.GetInt64Data()...)
	case tensor.Uint64:
		return tensor.Vector(p.GetUint64Data()...)
	case tensor.Uint32:
		return tensor.Vector(importer.Convert[uint32](p.GetUint64Data())...)
	case tensor.Int32:
		return tensor.Vector(p.GetInt32Data()...)
	case tensor.Int16, tensor.Uint16, tensor.Float16, tensor.BFloat16:
		return tensor.Vector(importer.Convert[uint16](p.GetInt32Data())...)
	default:
		return tensor.Vector(importer.Convert[uint8](p.GetInt32Data())...)
	}
}

// decodeSparse returns the dense form of a sparse tensor.
func (f *file) decodeSparse(p *onnxpb.SparseTensorProto) (*tensor.Tensor, error) {
	values, err := f.decodeTensor(p.GetValues())
	if err != nil {
		return nil, err
	}
	shape := tensor.Shape(importer.Convert[int](p.GetDims()))
	if _, err := importer.CountElements(f.limits, values.DType(), shape); err != nil {
		return nil, err
	}
	offsets, err := f.sparseOffsets(p.GetIndices(), values.Len(), shape)
	if err != nil {
		return nil, err
	}
	if err := f.countUnstored(int64(shape.Len() * values.DType().Size())); err != nil {
		return nil, err
	}
	dense, err := tensor.New(values.DType(), shape...)
	if err != nil {
		return nil, err
	}
	size := values.DType().Size()
	for i, offset := range offsets {
		if values.DType() == tensor.String {
			memory.As[string](dense)[offset] = memory.As[string](values)[i]
		} else {
			copy(dense.Bytes()[offset*size:], values.Bytes()[i*size:][:size])
		}
	}
	return dense, nil
}

// sparseOffsets reads the places of count values, each given as an offset or as one index for each dimension.
func (f *file) sparseOffsets(p *onnxpb.TensorProto, count int, shape tensor.Shape) ([]int, error) {
	if count == 0 {
		return nil, nil
	}
	t, err := f.decodeTensor(p)
	if err != nil {
		return nil, err
	}
	if t.Rank() == 1 {
		shape = tensor.Shape{shape.Len()}
	}
	if !t.DType().IsInteger() || len(shape) == 0 || t.Len() != count*len(shape) {
		return nil, fmt.Errorf("%s cannot index %d values of a sparse tensor of shape %s", t, count, shape)
	}
	t, err = t.Convert(tensor.Int64)
	if err != nil {
		return nil, err
	}
	var offsets []int
	for place := range slices.Chunk(memory.As[int64](t), len(shape)) {
		offset := 0
		for axis, index := range place {
			if index < 0 || index >= int64(shape[axis]) {
				return nil, fmt.Errorf("sparse index %v is outside the shape %s", place, shape)
			}
			offset = offset*shape[axis] + int(index)
		}
		offsets = append(offsets, offset)
	}
	return offsets, nil
}
