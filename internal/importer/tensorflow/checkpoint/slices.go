package checkpoint

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

// box is a part of a tensor. A partitioned variable is stored, and restored, as several.
type box struct {
	start []int
	shape tensor.Shape
}

// Read returns a tensor, or the part of it that a specification such as "10 4 0,5:-" picks: the whole shape, then
// for each dimension a start and a length, or a dash for all of it.
func (c *Reader) Read(key, specification string) (*tensor.Tensor, error) {
	entry := c.entries[key]
	if entry == nil {
		return nil, fmt.Errorf("%s has no tensor %q", c.indexName(), key)
	}
	if specification == "" && len(entry.GetSlices()) == 0 {
		return c.readEntry(key, entry)
	}
	dtype, shape, err := c.describe(key, entry)
	if err != nil {
		return nil, err
	}
	wanted, ok := parseBox(specification, shape)
	if !ok {
		return nil, fmt.Errorf("tensor %q of %s has shape %s, and no part %q", key, c.indexName(), shape, specification)
	}
	pieces, err := c.piecesOf(key, dtype, shape)
	if err != nil {
		return nil, err
	}
	result, err := tensor.New(dtype, wanted.shape...)
	if err != nil {
		return nil, err
	}
	for stored, at := range pieces {
		if shared := at.overlap(wanted); shared.shape.Len() > 0 {
			piece, err := c.readEntry(key, stored)
			if err != nil {
				return nil, err
			}
			copyBox(result, wanted, piece, at, shared)
		}
	}
	return result, nil
}

func whole(shape tensor.Shape) box { return box{make([]int, len(shape)), slices.Clone(shape)} }

// narrow picks a range of one dimension of a whole tensor, and reports whether that has it.
func (b box) narrow(axis, start, length int) bool {
	if start < 0 || length < 0 || length > b.shape[axis]-start {
		return false
	}
	b.start[axis], b.shape[axis] = start, length
	return true
}

func parseBox(specification string, shape tensor.Shape) (box, bool) {
	b, words := whole(shape), strings.Fields(specification)
	if len(words) == 0 {
		return b, true
	}
	extents := strings.Split(words[len(words)-1], ":")
	if len(words) != len(shape)+1 || len(extents) != len(shape) {
		return b, false
	}
	for axis, extent := range extents {
		start, length := 0, shape[axis]
		if _, err := fmt.Sscanf(extent, "%d,%d", &start, &length); err != nil && extent != "-" {
			return b, false
		}
		if words[axis] != strconv.Itoa(shape[axis]) || !b.narrow(axis, start, length) {
			return b, false
		}
	}
	return b, true
}

// piecesOf returns the entries that hold a tensor's elements, with the place of each. It checks that they hold them all.
func (c *Reader) piecesOf(key string, dtype tensor.DType, shape tensor.Shape) (map[*tfpb.BundleEntryProto]box, error) {
	entry := c.entries[key]
	if len(entry.GetSlices()) == 0 {
		return map[*tfpb.BundleEntryProto]box{entry: whole(shape)}, c.checkSize(key, entry, dtype, shape)
	}
	errPieces := damaged(c.indexName(), fmt.Errorf("the pieces of tensor %q do not make it up", key))
	pieces, missing := map[*tfpb.BundleEntryProto]box{}, shape.Len()
	for _, slice := range entry.GetSlices() {
		stored := c.entries[sliceKey(key, slice)]
		at, ok := boxOf(slice, shape)
		_, twice := pieces[stored]
		if !ok || twice || stored == nil || len(stored.GetSlices()) > 0 || at.shape.Len() > missing ||
			stored.GetDtype() != entry.GetDtype() || !stored.GetShape().Shape().Equal(at.shape) {
			return nil, errPieces
		}
		if err := c.checkSize(key, stored, dtype, at.shape); err != nil {
			return nil, err
		}
		pieces[stored], missing = at, missing-at.shape.Len()
	}
	if missing > 0 {
		return nil, errPieces
	}
	return pieces, nil
}

func boxOf(slice *tfpb.TensorSliceProto, shape tensor.Shape) (box, bool) {
	b := whole(shape)
	if len(slice.GetExtent()) != len(shape) {
		return b, false
	}
	for axis, extent := range slice.GetExtent() {
		if extent.Length != nil && !b.narrow(axis, int(extent.GetStart()), int(extent.GetLength())) {
			return b, false
		}
	}
	return b, true
}

func (b box) overlap(other box) box {
	shared := whole(b.shape)
	for axis := range b.shape {
		shared.start[axis] = max(b.start[axis], other.start[axis])
		end := min(b.start[axis]+b.shape[axis], other.start[axis]+other.shape[axis])
		shared.shape[axis] = max(end-shared.start[axis], 0)
	}
	return shared
}

// copyBox copies the shared box, row by row, between two tensors that hold the boxes to and from.
func copyBox(dst *tensor.Tensor, to box, src *tensor.Tensor, from, shared box) {
	var walk func(axis, d, s int)
	walk = func(axis, d, s int) {
		if axis == len(shared.shape) { // a scalar
			copyElements(dst, d, src, s, 1)
			return
		}
		d = d*to.shape[axis] + shared.start[axis] - to.start[axis]
		s = s*from.shape[axis] + shared.start[axis] - from.start[axis]
		if axis == len(shared.shape)-1 {
			copyElements(dst, d, src, s, shared.shape[axis])
			return
		}
		for i := range shared.shape[axis] {
			walk(axis+1, d+i, s+i)
		}
	}
	walk(0, 0, 0)
}

func copyElements(dst *tensor.Tensor, d int, src *tensor.Tensor, s, count int) {
	if dst.DType() == tensor.String {
		copy(memory.As[string](dst)[d:], memory.As[string](src)[s:s+count])
		return
	}
	size := dst.DType().Size()
	copy(dst.Bytes()[d*size:], src.Bytes()[s*size:(s+count)*size])
}

// sliceKey is the index's key for one piece of a tensor, in an encoding that sorts as its parts do:
// a zero, the escaped name, the rank, then each dimension's start and length.
func sliceKey(name string, slice *tfpb.TensorSliceProto) string {
	key := []byte("\x00" + strings.NewReplacer("\x00", "\x00\xff", "\xff", "\xff\x00").Replace(name) + "\x00\x01")
	if rank := len(slice.GetExtent()); rank > 0 {
		key = append(key, 1, byte(rank))
	} else {
		key = append(key, 0)
	}
	for _, extent := range slice.GetExtent() {
		if extent.Length == nil {
			key = append(key, 0x80, 0x7f) // a start of 0 and a length of -1
		} else {
			key = appendOrdered(appendOrdered(key, uint64(extent.GetStart())), uint64(extent.GetLength()))
		}
	}
	return string(key)
}

// appendOrdered appends a number in n bytes, big-endian, of which the first n bits are ones and the next is zero.
func appendOrdered(key []byte, value uint64) []byte {
	n := min(bits.Len64(value)/7+1, 8)
	value |= (1<<n - 1) << (7 * n)
	return append(key, binary.BigEndian.AppendUint64(nil, value)[8-n:]...)
}
