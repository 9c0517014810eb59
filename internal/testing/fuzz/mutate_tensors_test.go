package fuzz

import (
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

// element is an element type with its number in each format.
type element struct {
	onnx  int32
	tf    tfpb.DataType
	size  int
	float bool
}

var elements = []element{
	{1, 1, 4, true}, {11, 2, 8, true}, {6, 3, 4, false}, {7, 9, 8, false}, {2, 4, 1, false},
	{3, 6, 1, false}, {9, 10, 1, false}, {10, 19, 2, false}, {13, 23, 8, false}, {14, 8, 8, false},
}

// editTensor changes a tensor's shape, type or one of its values, and keeps the three consistent.
func (e *editor) editTensor(m proto.Message) {
	switch t := m.(type) {
	case *onnxpb.TensorProto:
		at := slices.IndexFunc(elements, func(el element) bool { return el.onnx == t.GetDataType() })
		el, dims, raw := e.remake(elements[max(at, 0)], t.Dims, t.RawData)
		name := t.Name
		t.Reset()
		t.Name, t.DataType, t.Dims, t.RawData = name, &el.onnx, dims, raw
	case *tfpb.TensorProto:
		var dims []int64
		for _, dim := range t.GetTensorShape().GetDim() {
			dims = append(dims, dim.GetSize())
		}
		if t.Dtype == tfpb.DataType_DT_STRING && e.IntN(8) > 0 {
			t.TensorShape = tfShape(e.reshape(dims)...)
			t.StringVal = t.StringVal[:min(len(t.StringVal), 1)]
			return
		}
		raw := t.TensorContent
		for _, value := range t.IntVal {
			raw = binary.LittleEndian.AppendUint32(raw, uint32(value))
		}
		for _, value := range t.Int64Val {
			raw = binary.LittleEndian.AppendUint64(raw, uint64(value))
		}
		at := slices.IndexFunc(elements, func(el element) bool { return el.tf == t.Dtype })
		el, dims, raw := e.remake(elements[max(at, 0)], dims, raw)
		t.Reset()
		t.Dtype, t.TensorShape, t.TensorContent = el.tf, tfShape(dims...), raw
	}
}

func (e *editor) remake(el element, dims []int64, old []byte) (element, []int64, []byte) {
	choice := e.IntN(8)
	if choice == 0 {
		el = pick(e, elements)
	} else if choice < 5 {
		dims = e.reshape(dims)
	}
	count, err := shapeOf(dims).Count()
	if err != nil || count > 1<<14 {
		return el, dims, old
	}
	raw := make([]byte, count*el.size)
	for at := 0; at < len(raw) && len(old) > 0; {
		at += copy(raw[at:], old)
	}
	if choice >= 5 && count > 0 {
		bits := uint64(pick(e, oddInts))
		if el.float && el.size == 4 {
			bits = uint64(math.Float32bits(float32(pick(e, oddFloats))))
		} else if el.float {
			bits = math.Float64bits(pick(e, oddFloats))
		}
		copy(raw[e.IntN(count)*el.size:][:el.size], binary.LittleEndian.AppendUint64(nil, bits))
	}
	return el, dims, raw
}

func (e *editor) reshape(dims []int64) []int64 {
	dims, size := slices.Clone(dims), pick(e, []int64{0, 0, 1, 1, 2, 3, 4, 5, 9, 17, 33})
	at := e.IntN(max(len(dims), 1))
	switch choice := e.IntN(10); {
	case choice == 0:
		return nil
	case choice < 3 || len(dims) == 0:
		return slices.Insert(dims, e.IntN(len(dims)+1), size)
	case choice < 5:
		return slices.Delete(dims, at, at+1)
	case choice == 5: // empty, so that no limit on bytes stops the large dimension
		dims[e.IntN(len(dims))], size = pick(e, []int64{1 << 31, 1 << 40}), 0
	}
	dims[at] = size
	return dims
}
