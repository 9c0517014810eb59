package importer

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gerun/gerun/internal/base/limit"
)

// largeField is the size from which a field is read on its own.
const largeField = 16 << 10

// wire walks down to each large field of a message and reads that straight into its place. It leaves all else to protobuf.
type wire struct {
	*bufio.Reader
	limits limit.Limits
	offset int64
}

var errMalformed = errors.New("a field is malformed, or runs past the end")

// message reads fields up to an offset.
func (w *wire) message(m protoreflect.Message, end int64, depthLeft int) error {
	var small []byte
	flush := func() error {
		defer func() { small = small[:0] }()
		return proto.UnmarshalOptions{Merge: true, DiscardUnknown: true, RecursionLimit: max(depthLeft, 1)}.Unmarshal(small, m.Interface())
	}
	for nodes := 0; w.offset < end; {
		head, number, length, err := w.head()
		if err != nil {
			return err
		}
		if w.offset > end || length > uint64(end-w.offset) {
			return errMalformed
		}
		field := m.Descriptor().Fields().ByNumber(number)
		if isNode(field) {
			nodes++ // counted here, since a node of two bytes takes a hundred times that once parsed
			if err := w.limits.CheckNodes(nodes); err != nil {
				return err
			}
		}
		if length >= largeField && depthLeft > 0 && holdsWeights(field) {
			err = flush()
			if err == nil {
				err = w.large(m, field, int64(length), depthLeft-1)
			}
		} else {
			small, err = w.append(append(small, head...), int64(length))
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

// head reads a field's tag, and its value too unless that has a length of its own, which it returns.
func (w *wire) head() (raw []byte, number protowire.Number, length uint64, err error) {
	next, _ := w.Peek(2 * binary.MaxVarintLen64) // fewer at the end of the file
	number, kind, used := protowire.ConsumeTag(next)
	if used < 0 {
		return nil, 0, 0, errMalformed
	}
	rest := protowire.ConsumeFieldValue(number, kind, next[used:])
	if kind == protowire.BytesType {
		length, rest = protowire.ConsumeVarint(next[used:])
	}
	if rest < 0 {
		return nil, 0, 0, errMalformed
	}
	raw, err = w.append(nil, int64(used+rest))
	return raw, number, length, err
}

func isNode(field protoreflect.FieldDescriptor) bool {
	return field != nil && (field.Name() == "node" || field.Name() == "node_def")
}

// holdsWeights leaves out maps, as for TensorFlow's attributes: those are copied once more, but one at a time.
func holdsWeights(field protoreflect.FieldDescriptor) bool {
	return field != nil && !field.IsMap() && (field.Message() != nil || field.Kind() == protoreflect.BytesKind && !field.IsList())
}

func (w *wire) large(m protoreflect.Message, field protoreflect.FieldDescriptor, length int64, depthLeft int) error {
	switch {
	case field.Message() == nil:
		data, err := w.append(make([]byte, 0, length), length)
		m.Set(field, protoreflect.ValueOfBytes(data))
		return err
	case field.IsList():
		return w.message(m.Mutable(field).List().AppendMutable().Message(), w.offset+length, depthLeft)
	default:
		return w.message(m.Mutable(field).Message(), w.offset+length, depthLeft)
	}
}

func (w *wire) append(to []byte, length int64) ([]byte, error) {
	start := len(to)
	to = slices.Grow(to, int(length))[:start+int(length)]
	_, err := io.ReadFull(w, to[start:])
	w.offset += length
	return to, err
}
