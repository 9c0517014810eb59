package tensorflow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/syndtr/goleveldb/leveldb/util"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

// checkpoint is an index of tensors, whose bytes are in shard files and are read only when asked for.
type checkpoint struct {
	files   fs.FS
	prefix  string
	limits  limit.Limits
	shards  int
	entries map[string]*tfpb.BundleEntryProto
}

var errChecksum = errors.New("its checksum does not match")

func damaged(file string, cause error) error { return fmt.Errorf("%s is damaged: %w", file, cause) }

func openCheckpoint(files fs.FS, prefix string, limits limit.Limits) (*checkpoint, error) {
	c := &checkpoint{files: files, prefix: prefix, limits: limits, entries: map[string]*tfpb.BundleEntryProto{}}
	index, err := fs.ReadFile(files, c.indexName())
	if err != nil {
		return nil, err
	}
	if err := c.readIndex(index); err != nil {
		return nil, damaged(c.indexName(), err)
	}
	return c, c.checkShardSizes()
}

func (c *checkpoint) indexName() string { return c.prefix + ".index" }

func (c *checkpoint) shardName(id int32) string {
	return fmt.Sprintf("%s.data-%05d-of-%05d", c.prefix, id, c.shards)
}

// readIndex reads a table that has a header under the empty key, and an entry under each tensor's.
func (c *checkpoint) readIndex(index []byte) error {
	var header tfpb.BundleHeaderProto
	err := eachRow(index, func(key, value []byte) error {
		if len(key) == 0 {
			return proto.Unmarshal(value, &header)
		}
		entry := new(tfpb.BundleEntryProto)
		c.entries[string(key)] = entry
		return proto.Unmarshal(value, entry)
	})
	switch c.shards = int(header.GetNumShards()); {
	case err != nil:
		return err
	case c.shards <= 0:
		return errors.New("it has no header")
	case header.GetEndianness() != 0:
		return errors.New("it is marked as big-endian")
	}
	return nil
}

// checkShardSizes finds missing and truncated shards, whichever tensors are read. It also bounds what a read allocates.
func (c *checkpoint) checkShardSizes() error {
	sizes := map[int32]int64{}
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
			sizes[id] = info.Size()
		}
		if entry.GetOffset() < 0 || entry.GetSize() < 0 || entry.GetSize() > sizes[id]-entry.GetOffset() {
			return damaged(c.shardName(id), fmt.Errorf("it is truncated, at %d bytes", sizes[id]))
		}
	}
	return nil
}

// readEntry reads a tensor that is stored in one piece.
func (c *checkpoint) readEntry(key string, entry *tfpb.BundleEntryProto) (*tensor.Tensor, error) {
	dtype, shape, err := c.describe(key, entry)
	if err != nil {
		return nil, err
	}
	if err := c.limits.CheckTensor(int(entry.GetSize()), 1); err != nil {
		return nil, fmt.Errorf("tensor %q is %w", key, err)
	}
	shard := c.shardName(entry.GetShardId())
	raw, err := readRange(c.files, shard, entry.GetOffset(), entry.GetSize())
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", shard, err)
	}
	var t *tensor.Tensor
	switch {
	case dtype == tensor.String:
		t, err = decodeStrings(raw, shape, entry.GetCrc32C())
	case util.NewCRC(raw).Value() != entry.GetCrc32C():
		err = errChecksum
	default:
		t, err = memory.Adopt(dtype, shape, raw)
	}
	if err != nil {
		return nil, damaged(shard, fmt.Errorf("tensor %q: %w", key, err))
	}
	return t, nil
}

func (c *checkpoint) describe(key string, entry *tfpb.BundleEntryProto) (tensor.DType, tensor.Shape, error) {
	dtype, err := dtypeOf(entry.GetDtype())
	if err != nil || dtype == tensor.Opaque {
		return 0, nil, fmt.Errorf("tensor %q of %s has type %s, which is not supported", key, c.indexName(), entry.GetDtype())
	}
	shape := descOf(dtype, entry.GetShape()).Shape
	count, err := shape.Count()
	if err != nil {
		return 0, nil, damaged(c.indexName(), err)
	}
	if err := c.limits.CheckTensor(count, dtype.Size()); err != nil {
		return 0, nil, fmt.Errorf("tensor %q is %w", key, err)
	}
	return dtype, shape, nil
}

func readRange(files fs.FS, name string, offset, size int64) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else { // as in a zip archive
		_, err = io.CopyN(io.Discard, file, offset)
	}
	if err != nil {
		return nil, err
	}
	raw := make([]byte, size)
	_, err = io.ReadFull(file, raw)
	return raw, err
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
	if util.NewCRC(lengths).Update(raw).Value() != checksum {
		return nil, errChecksum
	}
	text, values := string(raw[innerChecksumSize:]), make([]string, shape.Len())
	for i := range values {
		length := binary.LittleEndian.Uint32(lengths[4*i:])
		values[i], text = text[:length], text[length:]
	}
	return tensor.Wrap(values, shape...)
}
