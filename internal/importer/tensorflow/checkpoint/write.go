package checkpoint

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/maskedcrc"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// What follows the prefix in the names of a checkpoint's files, when it has one shard.
const (
	IndexSuffix = ".index"
	DataSuffix  = ".data-00000-of-00001"
)

// Writer adds tensors to a checkpoint's only shard.
type Writer struct {
	data    io.Writer
	size    int64
	entries map[string]*tfpb.BundleEntryProto
}

// Write makes a checkpoint of the tensors that fill adds.
func Write(files runenv.Files, prefix string, fill func(*Writer) error) error {
	w := &Writer{entries: map[string]*tfpb.BundleEntryProto{}}
	err := files.Write(prefix+DataSuffix, func(data io.Writer) error {
		w.data = data
		return fill(w)
	})
	if err != nil {
		return err
	}
	return files.Write(prefix+IndexSuffix, w.writeIndex)
}

// Add writes a tensor, or with a specification as for Reader.Read, a part of one.
func (w *Writer) Add(key, specification string, t *tensor.Tensor) error {
	dtype, ok := tfpb.TypeOf(t.DType())
	if !ok || key == "" {
		return fmt.Errorf("a checkpoint cannot hold %s under the key %q", t, key)
	}
	if specification != "" {
		shape, slice, ok := parseSlice(specification, t.Shape())
		if !ok {
			return fmt.Errorf("tensor %q is %s, and cannot be the part %q", key, t, specification)
		}
		if !shape.Equal(t.Shape()) {
			if err := w.addSlices(key, &tfpb.BundleEntryProto{Dtype: dtype, Shape: shapeProto(shape), Slices: []*tfpb.TensorSliceProto{slice}}); err != nil {
				return err
			}
			key = sliceKey(key, slice)
		}
	}
	raw, checksum := encode(t)
	return w.addBytes(key, &tfpb.BundleEntryProto{Dtype: dtype, Shape: shapeProto(t.Shape()), Crc32C: checksum}, raw)
}

// AddAll copies the tensors of another checkpoint. With onlyMissing it leaves out those that are written already.
func (w *Writer) AddAll(c *Reader, onlyMissing bool) error {
	for _, key := range slices.Sorted(maps.Keys(c.entries)) {
		if onlyMissing && w.entries[key] != nil {
			continue
		}
		if err := w.copyEntry(c, key, proto.CloneOf(c.entries[key])); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) copyEntry(c *Reader, key string, entry *tfpb.BundleEntryProto) error {
	if len(entry.GetSlices()) > 0 {
		return w.addSlices(key, entry)
	}
	if err := c.limits.CheckTensor(int(entry.GetSize()), 1); err != nil {
		return fmt.Errorf("tensor %q is %w", key, err)
	}
	raw, err := importer.ReadRange(c.files, c.shardName(entry.GetShardId()), entry.GetOffset(), entry.GetSize())
	if err != nil {
		return err
	}
	return w.addBytes(key, entry, raw)
}

func (w *Writer) addBytes(key string, entry *tfpb.BundleEntryProto, raw []byte) error {
	if w.entries[key] != nil {
		return fmt.Errorf("tensor %q is saved twice", key)
	}
	entry.ShardId, entry.Offset, entry.Size = 0, w.size, int64(len(raw))
	w.entries[key], w.size = entry, w.size+entry.GetSize()
	_, err := w.data.Write(raw)
	return err
}

// addSlices adds to the list of a tensor's pieces.
func (w *Writer) addSlices(key string, entry *tfpb.BundleEntryProto) error {
	known := w.entries[key]
	switch {
	case known == nil:
		w.entries[key] = entry
	case len(known.GetSlices()) == 0 || known.GetDtype() != entry.GetDtype() || !known.GetShape().Shape().Equal(entry.GetShape().Shape()):
		return fmt.Errorf("the parts of tensor %q do not fit together", key)
	default:
		known.Slices = append(known.Slices, entry.GetSlices()...)
	}
	return nil
}

// parseSlice returns the whole shape that a specification states, and its part, which must have the given shape.
func parseSlice(specification string, part tensor.Shape) (shape tensor.Shape, slice *tfpb.TensorSliceProto, ok bool) {
	words := strings.Fields(specification)
	if len(words) != len(part)+1 {
		return nil, nil, false
	}
	for _, word := range words[:len(part)] {
		dim, _ := strconv.Atoi(word) // parseBox refuses a word that is not that number
		shape = append(shape, dim)
	}
	b, ok := parseBox(specification, shape)
	if !ok || !b.shape.Equal(part) {
		return nil, nil, false
	}
	slice = new(tfpb.TensorSliceProto)
	for axis, text := range strings.Split(words[len(part)], ":") {
		extent := new(tfpb.TensorSliceProto_Extent)
		if text != "-" {
			extent.Start, extent.Length = int64(b.start[axis]), new(int64(b.shape[axis]))
		}
		slice.Extent = append(slice.Extent, extent)
	}
	return shape, slice, true
}

func shapeProto(shape tensor.Shape) *tfpb.TensorShapeProto {
	stored := new(tfpb.TensorShapeProto)
	for _, dim := range shape {
		stored.Dim = append(stored.Dim, &tfpb.TensorShapeProto_Dim{Size: int64(dim)})
	}
	return stored
}

// encode returns a tensor's bytes and their checksum. Strings are laid out as decodeStrings expects.
func encode(t *tensor.Tensor) (raw []byte, checksum uint32) {
	if t.DType() != tensor.String {
		return t.Bytes(), maskedcrc.Sum(t.Bytes())
	}
	var lengths []byte
	for _, s := range memory.As[string](t) {
		raw, lengths = binary.AppendUvarint(raw, uint64(len(s))), binary.LittleEndian.AppendUint32(lengths, uint32(len(s)))
	}
	afterLengths := len(raw)
	raw = binary.LittleEndian.AppendUint32(raw, maskedcrc.Sum(lengths))
	for _, s := range memory.As[string](t) {
		raw = append(raw, s...)
	}
	return raw, maskedcrc.Sum(lengths, raw[afterLengths:])
}

func (w *Writer) writeIndex(to io.Writer) error {
	header, err := proto.Marshal(&tfpb.BundleHeaderProto{NumShards: 1, Version: &tfpb.BundleHeaderProto_Version{Producer: 1}})
	rows := []row{{"", header}}
	for _, key := range slices.Sorted(maps.Keys(w.entries)) {
		value, failure := proto.Marshal(w.entries[key])
		rows, err = append(rows, row{key, value}), cmp.Or(err, failure)
	}
	if err != nil {
		return err
	}
	_, err = to.Write(encodeTable(rows))
	return err
}
