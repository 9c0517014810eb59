// Package checkpoint reads and writes TensorFlow's checkpoints, and has the ops that do so.
package checkpoint

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/maskedcrc"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

// Reader is an index of tensors, whose bytes are in shard files and are read only when asked for.
type Reader struct {
	files   fs.FS
	prefix  string
	limits  limit.Limits
	shards  int
	entries map[string]*tfpb.BundleEntryProto
}

var errChecksum = errors.New("its checksum does not match")

func damaged(file string, cause error) error { return fmt.Errorf("%s is damaged: %w", file, cause) }

// Open reads the index of the checkpoint whose files' names start with the prefix.
func Open(files fs.FS, prefix string, limits limit.Limits) (*Reader, error) {
	c := &Reader{files: files, prefix: prefix, limits: limits, entries: map[string]*tfpb.BundleEntryProto{}}
	index, err := fs.ReadFile(files, c.indexName())
	if err != nil {
		return nil, err
	}
	if err := c.readIndex(index); err != nil {
		return nil, importer.OrLFSPointer(files, c.indexName(), damaged(c.indexName(), err))
	}
	return c, c.checkShardSizes()
}

// Has reports whether there is a tensor under the key.
func (c *Reader) Has(key string) bool { return c.entries[key] != nil }

// Forget makes the reader do without a tensor.
func (c *Reader) Forget(key string) { delete(c.entries, key) }

// Files names the index, and each shard that holds a tensor.
func (c *Reader) Files() []string {
	names := map[string]bool{c.indexName(): true, c.shardName(0): true}
	for _, entry := range c.entries {
		names[c.shardName(entry.GetShardId())] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func (c *Reader) indexName() string { return c.prefix + IndexSuffix }

func (c *Reader) shardName(id int32) string {
	return fmt.Sprintf("%s.data-%05d-of-%05d", c.prefix, id, c.shards)
}

// readIndex reads a table that has a header under the empty key, and an entry under each tensor's.
func (c *Reader) readIndex(index []byte) error {
	var header tfpb.BundleHeaderProto
	err := EachRow(index, func(key, value []byte) error {
		if len(key) == 0 {
			return proto.Unmarshal(value, &header)
		}
		entry := new(tfpb.BundleEntryProto)
		c.entries[string(key)] = entry
		return proto.Unmarshal(value, entry)
	})
	c.shards = int(header.GetNumShards())
	switch {
	case err != nil:
		return err
	case c.shards <= 0:
		return errors.New("it has no header")
	case header.GetEndianness() != 0:
		return errors.New("it is marked as big-endian")
	}
	return nil
}

// checkShardSizes finds missing and truncated shards, whichever tensors are read. It also bounds what reading allocates.
func (c *Reader) checkShardSizes() error {
	sizes := map[int32]int64{}
	var stored, claimed int64
	for _, entry := range c.entries {
		if len(entry.GetSlices()) > 0 {
			continue
		}
		id := entry.GetShardId()
		if _, known := sizes[id]; !known {
			info, err := fs.Stat(c.files, c.shardName(id))
			if err != nil {
				return err
			}
			sizes[id], stored = info.Size(), stored+info.Size()
		}
		if entry.GetOffset() < 0 || entry.GetSize() < 0 || entry.GetSize() > sizes[id]-entry.GetOffset() {
			return importer.OrLFSPointer(c.files, c.shardName(id), damaged(c.shardName(id), fmt.Errorf("it is truncated, at %d bytes", sizes[id])))
		}
		claimed += entry.GetSize()
	}
	if claimed > stored {
		return damaged(c.indexName(), errors.New("its tensors share bytes"))
	}
	return nil
}

// readEntry reads a tensor that is stored in one piece.
func (c *Reader) readEntry(key string, entry *tfpb.BundleEntryProto) (*tensor.Tensor, error) {
	dtype, shape, err := c.describe(key, entry)
	if err != nil {
		return nil, err
	}
	if err := c.checkSize(key, entry, dtype, shape); err != nil {
		return nil, err
	}
	if err := c.limits.CheckTensor(int(entry.GetSize()), 1); err != nil {
		return nil, fmt.Errorf("tensor %q is %w", key, err)
	}
	shard := c.shardName(entry.GetShardId())
	raw, err := importer.ReadRange(c.files, shard, entry.GetOffset(), entry.GetSize())
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", shard, err)
	}
	var t *tensor.Tensor
	switch {
	case dtype == tensor.String:
		t, err = decodeStrings(raw, shape, entry.GetCrc32C())
	case maskedcrc.Sum(raw) != entry.GetCrc32C():
		err = errChecksum
	default:
		t, err = memory.Adopt(dtype, shape, raw)
	}
	if err != nil {
		return nil, damaged(shard, fmt.Errorf("tensor %q: %w", key, err))
	}
	return t, nil
}

func (c *Reader) describe(key string, entry *tfpb.BundleEntryProto) (tensor.DType, tensor.Shape, error) {
	dtype, err := entry.GetDtype().DType()
	if err != nil || dtype == tensor.Opaque {
		return 0, nil, fmt.Errorf("tensor %q of %s has type %s, which is not supported", key, c.indexName(), entry.GetDtype())
	}
	shape := entry.GetShape().Shape()
	if _, err := importer.CountElements(c.limits, dtype, shape); err != nil {
		return 0, nil, fmt.Errorf("tensor %q of %s: %w", key, c.indexName(), err)
	}
	return dtype, shape, nil
}

// checkSize makes sure that an entry has the bytes for its shape, before anything is sized by that.
func (c *Reader) checkSize(key string, entry *tfpb.BundleEntryProto, dtype tensor.DType, shape tensor.Shape) error {
	count := int64(shape.Len())
	if dtype == tensor.String && entry.GetSize() >= count || dtype != tensor.String && entry.GetSize() == count*int64(dtype.Size()) {
		return nil
	}
	return damaged(c.indexName(), fmt.Errorf("tensor %q is %s%s, but has %d bytes", key, dtype, shape, entry.GetSize()))
}

// decodeStrings reads the strings' lengths as varints, a checksum of those, and then the strings.
// The entry's checksum covers the same, but with each length as four bytes.
func decodeStrings(raw []byte, shape tensor.Shape, checksum uint32) (*tensor.Tensor, error) {
	const innerChecksumSize = 4
	errLengths := errors.New("the lengths of its strings do not add up")
	var lengths []byte
	total := uint64(innerChecksumSize)
	for range shape.Len() {
		length, size := binary.Uvarint(raw)
		if size <= 0 || length > math.MaxUint32 {
			return nil, errLengths
		}
		lengths, raw, total = binary.LittleEndian.AppendUint32(lengths, uint32(length)), raw[size:], total+length
	}
	if total != uint64(len(raw)) {
		return nil, errLengths
	}
	if maskedcrc.Sum(lengths, raw) != checksum {
		return nil, errChecksum
	}
	text, values := string(raw[innerChecksumSize:]), make([]string, shape.Len())
	for i := range values {
		length := binary.LittleEndian.Uint32(lengths[4*i:])
		values[i], text = text[:length], text[length:]
	}
	return tensor.Wrap(values, shape...)
}
