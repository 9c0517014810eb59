package fuzz

import (
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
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
	rarity  int // the edits that pick it go on to change it once in this many times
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
	if len(edits) == 0 || (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(file, m) != nil {
		return file
	}
	edit(edits, ops, m)
	if changed, err := (proto.MarshalOptions{Deterministic: true}).Marshal(m); err == nil {
		return changed
	}
	return file
}

func edit(edits []byte, ops []string, messages ...proto.Message) {
	e := &editor{ops: ops}
	for _, m := range messages {
		e.survey(m.ProtoReflect()) // once, since it costs more than all the edits
	}
	for seed := range slices.Chunk(edits[:min(len(edits), bytesPerEdit*mostEdits)], bytesPerEdit) {
		e.Rand = rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE(seed)), 1))
		if len(e.tensors) > 0 && e.IntN(2) == 0 {
			e.editTensor(pick(e, e.tensors))
			continue
		}
		s := pick(e, e.sites)
		for e.IntN(s.rarity) > 0 {
			s = pick(e, e.sites)
		}
		e.editField(s)
	}
}

func pick[T any](e *editor, choices []T) T { return choices[e.IntN(len(choices))] }

func (e *editor) survey(m protoreflect.Message) {
	factor := 1
	switch t := m.Interface().(type) {
	case *onnxpb.TensorProto, *tfpb.TensorProto:
		e.tensors, factor = append(e.tensors, t), 8 // most edits of its fields would only make it inconsistent
	}
	for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		field := fields.Get(i)
		if !m.Has(field) {
			const rarityOfAbsent = 60
			e.sites = append(e.sites, site{m, field, factor * rarityOfAbsent})
			continue
		}
		e.sites = append(e.sites, site{m, field, factor * rarity(field)})
		switch field.Kind() {
		case protoreflect.MessageKind:
			for _, value := range valuesOf(m, field) {
				if inner, ok := value.Interface().(protoreflect.Message); ok {
					e.survey(inner)
				} else {
					e.words = append(e.words, value.String()) // a map's
				}
			}
		case protoreflect.StringKind:
			for _, value := range valuesOf(m, field) {
				e.words = append(e.words, value.String())
			}
		}
	}
}

// rarity favours numbers: a changed number leaves a model that runs more often than a changed name.
func rarity(field protoreflect.FieldDescriptor) int {
	switch {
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
