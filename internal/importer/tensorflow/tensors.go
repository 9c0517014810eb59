package tensorflow

import (
	"encoding/binary"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

func decodeTensor(p *tfpb.TensorProto, limits limit.Limits) (*tensor.Tensor, error) {
	dtype, err := p.GetDtype().DType()
	if err != nil {
		return nil, err
	}
	shape := p.GetTensorShape().Shape()
	if _, err := importer.CountElements(limits, dtype, shape); err != nil {
		return nil, err
	}
	if len(p.GetTensorContent()) > 0 && dtype == tensor.String {
		return decodeStrings(p.GetTensorContent(), shape)
	}
	if len(p.GetTensorContent()) > 0 {
		return memory.Adopt(dtype, shape, p.GetTensorContent())
	}
	t, err := tensor.New(dtype, shape...)
	if err != nil {
		return nil, err
	}
	return t, fillFromValues(t, p)
}

// decodeStrings reads the length of every string, and then their bytes.
func decodeStrings(content []byte, shape tensor.Shape) (*tensor.Tensor, error) {
	malformed := fmt.Errorf("%d bytes do not hold strings of shape %s", len(content), shape)
	var lengths []uint64
	for range shape.Len() {
		length, size := binary.Uvarint(content)
		if size <= 0 {
			return nil, malformed
		}
		lengths, content = append(lengths, length), content[size:]
	}
	values := make([]string, len(lengths))
	for i, length := range lengths {
		if length > uint64(len(content)) {
			return nil, malformed
		}
		values[i], content = string(content[:length]), content[length:]
	}
	if len(content) > 0 {
		return nil, malformed
	}
	return tensor.Wrap(values, shape...)
}

// checkRepeats refuses a file whose constants, written as a shape and a value to repeat, would together be too large.
// One that is too large alone is never made, and fails only if it is needed.
func checkRepeats(def *tfpb.GraphDef, limits limit.Limits) error {
	nodes := slices.Clone(def.GetNode())
	for _, function := range def.GetLibrary().GetFunction() {
		nodes = append(nodes, function.GetNodeDef()...)
	}
	var total int64
	for _, n := range nodes {
		for _, a := range n.GetAttr() {
			for _, p := range append([]*tfpb.TensorProto{a.GetTensor()}, a.GetList().GetTensor()...) {
				total += repeatedBytes(p, limits)
				if err := importer.CheckUnstored(limits, total); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func repeatedBytes(p *tfpb.TensorProto, limits limit.Limits) int64 {
	if p == nil || len(p.GetTensorContent()) > 0 {
		return 0
	}
	dtype, _ := p.GetDtype().DType()
	count, err := importer.CountElements(limits, dtype, p.GetTensorShape().Shape())
	if err != nil {
		return 0
	}
	return int64(max(count-proto.Size(p), 0) * dtype.Size())
}

func fillFromValues(t *tensor.Tensor, p *tfpb.TensorProto) error {
	switch t.DType() {
	case tensor.Float32:
		return fill(t, p.GetFloatVal(), same)
	case tensor.Float64:
		return fill(t, p.GetDoubleVal(), same)
	case tensor.Float16, tensor.BFloat16:
		return fill(t, p.GetHalfVal(), func(bits int32) uint16 { return uint16(bits) })
	case tensor.Int8, tensor.Uint8:
		return fill(t, p.GetIntVal(), func(v int32) uint8 { return uint8(v) })
	case tensor.Int16, tensor.Uint16:
		return fill(t, p.GetIntVal(), func(v int32) uint16 { return uint16(v) })
	case tensor.Int32:
		return fill(t, p.GetIntVal(), same)
	case tensor.Int64:
		return fill(t, p.GetInt64Val(), same)
	case tensor.Uint32:
		return fill(t, p.GetUint32Val(), same)
	case tensor.Uint64:
		return fill(t, p.GetUint64Val(), same)
	case tensor.Bool:
		return fill(t, p.GetBoolVal(), same)
	case tensor.String:
		return fill(t, p.GetStringVal(), func(s []byte) string { return string(s) })
	case tensor.Complex64:
		return fill(t, pairs(p.GetScomplexVal()), func(z complex128) complex64 { return complex64(z) })
	case tensor.Complex128:
		return fill(t, pairs(p.GetDcomplexVal()), same)
	default:
		return fmt.Errorf("a constant of type %s is not supported", p.GetDtype())
	}
}

// fill stores a list of values, whose last one repeats if the list is short.
func fill[V any, T tensor.Element](t *tensor.Tensor, values []V, convert func(V) T) error {
	if len(values) > t.Len() {
		return fmt.Errorf("%d values are too many for %s", len(values), t)
	}
	if len(values) > 0 {
		elements := memory.As[T](t)
		for i := range elements {
			if i < len(values) {
				elements[i] = convert(values[i])
			} else {
				elements[i] = elements[i-1]
			}
		}
	}
	return nil
}

func same[T any](value T) T { return value }

func pairs[T float32 | float64](parts []T) []complex128 {
	values := make([]complex128, len(parts)/2)
	for i := range values {
		values[i] = complex(float64(parts[2*i]), float64(parts[2*i+1]))
	}
	return values
}
