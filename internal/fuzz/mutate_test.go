package fuzz

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gerun/gerun/internal/onnx/onnxpb"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
)

// Changed bytes seldom make a model that parses. So each target also takes edits, which change the parsed
// message: its nodes, attributes, shapes and values. Every few bytes of them seed one edit.
const bytesPerEdit, mostEdits = 4, 8

var (
	oddInts = []int64{
		0, 0, 1, 1, -1, -1, 2, -2, 3, 4, 5, 7, 16, 17, 33, 100, -100, 1000, 1 << 16, 1 << 20, 1 << 30,
		math.MaxInt32, math.MinInt32, 1 << 32, 1 << 40, 1 << 62, math.MaxInt64, math.MinInt64,
	}
	oddFloats = []float64{0, 1, -1, 0.5, 2, 1e-30, 1e4, 1e9, 1e19, -1e19, math.Inf(1), math.Inf(-1), math.NaN()}
	oddWords  = strings.Fields("SAME VALID EXPLICIT SAME_UPPER SAME_LOWER NCHW NHWC reflect edge wrap linear cubic nearest " +
		"align_corners bidirectional reverse add max ij,jk->ik ...i,i ii->i %s ( \xff")
)

// site is a place in a message that an edit may change.
type site struct {
	message protoreflect.Message
	field   protoreflect.FieldDescriptor
}

type editor struct {
	*rand.Rand
	ops     []string
	sites   []site
	words   []string
	tensors []proto.Message
}

// edited returns the file with the edits made to it as a message of m's type, or unchanged if it is none.
func edited(file []byte, m proto.Message, edits []byte, ops []string) []byte {
	if len(edits) == 0 || proto.Unmarshal(file, m) != nil {
		return file
	}
	edit(edits, ops, m)
	if changed, err := (proto.MarshalOptions{Deterministic: true}).Marshal(m); err == nil {
		return changed
	}
	return file
}

func edit(edits []byte, ops []string, messages ...proto.Message) {
	for seed := range slices.Chunk(edits[:min(len(edits), bytesPerEdit*mostEdits)], bytesPerEdit) {
		e := editor{Rand: rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE(seed)), 1)), ops: ops}
		for _, m := range messages {
			e.survey(m.ProtoReflect())
		}
		switch {
		case len(e.tensors) > 0 && e.IntN(2) == 0:
			e.editTensor(pick(&e, e.tensors))
		case len(e.sites) > 0:
			e.editField(pick(&e, e.sites))
		}
	}
}

func pick[T any](e *editor, choices []T) T { return choices[e.IntN(len(choices))] }

func (e *editor) survey(m protoreflect.Message) {
	switch t := m.Interface().(type) {
	case *onnxpb.TensorProto, *tfpb.TensorProto:
		if e.tensors = append(e.tensors, t); e.IntN(8) > 0 {
			return
		}
	}
	for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		field := fields.Get(i)
		if e.IntN(weight(m, field)) == 0 {
			e.sites = append(e.sites, site{m, field})
		}
		if !m.Has(field) {
			continue
		}
		for _, value := range valuesOf(m, field) {
			switch v := value.Interface().(type) {
			case protoreflect.Message:
				e.survey(v)
			case string:
				e.words = append(e.words, v)
			}
		}
	}
}

// weight is one in how many edits consider a field. A changed number leaves a model that runs more often than a changed name.
func weight(m protoreflect.Message, field protoreflect.FieldDescriptor) int {
	switch {
	case !m.Has(field):
		return 60
	case field.Name() == "name" || field.Name() == "output" || field.Name() == "domain":
		return 20
	case field.Kind() == protoreflect.MessageKind || field.Kind() == protoreflect.EnumKind:
		return 8
	case field.Kind() == protoreflect.StringKind:
		return 3
	}
	return 1
}

func valuesOf(m protoreflect.Message, field protoreflect.FieldDescriptor) (values []protoreflect.Value) {
	switch value := m.Get(field); {
	case field.IsList():
		for i := range value.List().Len() {
			values = append(values, value.List().Get(i))
		}
	case field.IsMap():
		for _, key := range keysOf(value.Map()) {
			values = append(values, value.Map().Get(key))
		}
	default:
		values = append(values, value)
	}
	return values
}

func keysOf(m protoreflect.Map) (keys []protoreflect.MapKey) {
	for key := range m.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

func (e *editor) editField(s site) {
	switch m, field := s.message, s.field; {
	case field.IsMap():
		if keys := keysOf(m.Get(field).Map()); len(keys) > 0 {
			m.Mutable(field).Map().Clear(pick(e, keys))
		}
	case field.IsList():
		e.editList(m.Mutable(field).List(), field)
	case field.Message() == nil:
		m.Set(field, e.scalar(field, m.Get(field)))
	case m.Has(field):
		m.Clear(field)
	default:
		m.Mutable(field)
	}
}

func (e *editor) editList(list protoreflect.List, field protoreflect.FieldDescriptor) {
	if list.Len() == 0 {
		list.Append(list.NewElement())
		return
	}
	i, j := e.IntN(list.Len()), e.IntN(list.Len())
	item := list.Get(i)
	switch choice := e.IntN(8); {
	case choice == 0:
		list.Set(i, list.Get(j))
		list.Set(j, item)
	case choice > 2 && field.Message() == nil:
		list.Set(i, e.scalar(field, item))
	case choice%2 == 0:
		list.Set(i, list.Get(list.Len()-1))
		list.Truncate(list.Len() - 1)
	case field.Message() != nil:
		list.Append(protoreflect.ValueOfMessage(proto.Clone(item.Message().Interface()).ProtoReflect()))
	default:
		list.Append(item)
	}
}

func (e *editor) scalar(field protoreflect.FieldDescriptor, old protoreflect.Value) protoreflect.Value {
	switch v := old.Interface().(type) {
	case bool:
		return protoreflect.ValueOf(!v)
	case int32:
		return protoreflect.ValueOf(int32(e.integer(int64(v))))
	case int64:
		return protoreflect.ValueOf(e.integer(v))
	case float32:
		return protoreflect.ValueOf(float32(pick(e, oddFloats)))
	case float64:
		return protoreflect.ValueOf(pick(e, oddFloats))
	case protoreflect.EnumNumber:
		return protoreflect.ValueOf(protoreflect.EnumNumber(e.IntN(24)))
	case []byte:
		return protoreflect.ValueOf([]byte(pick(e, oddWords)))
	case string:
		if name := field.Name(); (name == "op" || name == "op_type") && len(e.ops) > 0 {
			return protoreflect.ValueOf(pick(e, e.ops))
		} else if name == "s" || len(e.words) == 0 {
			return protoreflect.ValueOf(pick(e, oddWords))
		}
		return protoreflect.ValueOf(pick(e, e.words))
	}
	return old
}

func (e *editor) integer(old int64) int64 {
	if e.IntN(4) == 0 {
		return old + int64(e.IntN(5)) - 2
	}
	return pick(e, oddInts)
}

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
		*t = onnxpb.TensorProto{Name: t.Name, DataType: &el.onnx, Dims: dims, RawData: raw}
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
		*t = tfpb.TensorProto{Dtype: el.tf, TensorShape: tfShape(dims...), TensorContent: raw}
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
