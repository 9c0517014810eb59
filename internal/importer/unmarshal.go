package importer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Source is the bytes of a model's file, to be read once.
type Source struct {
	io.Reader
	Size int64
}

// FromBytes returns a Source on data.
func FromBytes(data []byte) Source { return Source{bytes.NewReader(data), int64(len(data))} }

// largeField is the size from which a field is read on its own.
const largeField = 16 << 10

// Unmarshal is proto.Unmarshal without the whole file in memory beside its weights. It walks down
// to each large field and reads that straight into its place, and leaves all else to protobuf.
func (s Source) Unmarshal(into proto.Message) error {
	w := wire{Reader: bufio.NewReader(s)}
	err := w.message(into.ProtoReflect(), s.Size, protowire.DefaultRecursionLimit)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

type wire struct {
	*bufio.Reader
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
	for w.offset < end {
		head, number, length, err := w.head()
		if err != nil {
			return err
		}
		if w.offset > end || length > uint64(end-w.offset) {
			return errMalformed
		}
		field := m.Descriptor().Fields().ByNumber(number)
		if length >= largeField && depthLeft > 0 && holdsWeights(field) {
			if err = flush(); err == nil {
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
