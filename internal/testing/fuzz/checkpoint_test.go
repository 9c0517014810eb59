package fuzz

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/maskedcrc"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

// FuzzCheckpoint reads every tensor of a checkpoint, whole and in part. It changes the bytes of the index or else
// its entries, and the bytes of the first shard, and mends their checksums.
func FuzzCheckpoint(f *testing.F) {
	var folders []fstest.MapFS
	var sound []rows
	for i, name := range []string{"dense", "module", "session"} {
		folder := inMemory(f, "../../../testdata/savedmodels/"+name)
		folders, sound = append(folders, folder), append(sound, rowsOf(f, folder[indexFile].Data))
		shard := folder[firstShard(folder)].Data
		f.Add(uint8(i), []byte{}, shard, []byte{}, "2 200 -:98,3")
		f.Add(uint8(i), folder[indexFile].Data, shard, []byte{}, "3 0,2")
		f.Add(uint8(i), sound[i].index(f, tableLayout{compressed: true}), shard, []byte{}, "")
	}
	inSmallBlocks := tableLayout{rowsPerBlock: 2}
	f.Fuzz(func(t *testing.T, which uint8, index, shard, edits []byte, part string) {
		at := int(which) % len(folders)
		if len(index) == 0 || len(edits) > 0 {
			index = sound[at].edited(edits, shard).index(t, inSmallBlocks)
		} else {
			index = withChecksums(index)
		}
		folder := maps.Clone(folders[at])
		folder[indexFile], folder[firstShard(folder)] = &fstest.MapFile{Data: index}, &fstest.MapFile{Data: shard}
		judge(t, index, func() error {
			reader, err := checkpoint.Open(folder, "variables/variables", limit.Limits(small))
			if err != nil {
				return err
			}
			for _, r := range sound[at] {
				// Only a panic or a large allocation is a fault here.
				_, _ = reader.Read(r.key, "")
				_, _ = reader.Read(r.key, part)
			}
			return nil
		})
	})
}

// rows are those of a checkpoint's index: a header, and an entry for each tensor or piece of one.
type rows []row

type row struct {
	key   string
	value proto.Message
}

func rowsOf(t testing.TB, index []byte) (all rows) {
	must(t, checkpoint.EachRow(index, func(key, value []byte) error {
		r := row{string(key), new(tfpb.BundleEntryProto)}
		if r.key == "" {
			r.value = new(tfpb.BundleHeaderProto)
		}
		all = append(all, r)
		return proto.Unmarshal(value, r.value)
	}))
	return all
}

// edited returns changed copies of the rows, whose checksums are those of the shard.
func (all rows) edited(edits, shard []byte) rows {
	all = slices.Clone(all)
	values := make([]proto.Message, len(all))
	for i := range all {
		values[i] = proto.Clone(all[i].value)
		all[i].value = values[i]
	}
	if len(edits) > 0 {
		edit(edits, nil, values...)
	}
	for _, value := range values {
		if e, ok := value.(*tfpb.BundleEntryProto); ok && e.Dtype != tfpb.DataType_DT_STRING && e.ShardId == 0 &&
			e.Offset >= 0 && e.Size >= 0 && e.Size <= int64(len(shard))-e.Offset {
			e.Crc32C = maskedcrc.Sum(shard[e.Offset:][:e.Size])
		}
	}
	return all
}

// withChecksums mends the checksums of an index that has one block of entries, followed by the two that its footer points to.
func withChecksums(index []byte) []byte {
	const footerSize, trailerSize = 48, 5
	index = slices.Clone(index)
	footer, size := bytes.NewReader(index[max(len(index)-footerSize, 0):]), uint64(len(index))
	var at [4]uint64
	for i := range at {
		at[i], _ = binary.ReadUvarint(footer)
	}
	for _, block := range [][2]uint64{{0, at[0] - trailerSize}, {at[0], at[1]}, {at[2], at[3]}} {
		if start, end := block[0], block[0]+block[1]; start < size && block[1] < size && end+trailerSize <= size {
			binary.LittleEndian.PutUint32(index[end+1:], maskedcrc.Sum(index[start:end+1]))
		}
	}
	return index
}

func TestIndexesThatClaimTooMuch(t *testing.T) {
	const gibibyte = 1 << 28 // in float32 elements, and within the default limit
	for name, c := range map[string]struct {
		key    string
		change func(*tfpb.BundleEntryProto)
		want   string
	}{
		"past the limit":        {"bias", func(e *tfpb.BundleEntryProto) { e.Shape = tfShape(1 << 40) }, tensorFlag},
		"overflowing":           {"bias", func(e *tfpb.BundleEntryProto) { e.Shape = tfShape(1<<40, 1<<40) }, "too many elements"},
		"endless dimensions":    {"bias", func(e *tfpb.BundleEntryProto) { e.Shape = tfShape(slices.Repeat([]int64{1}, 1000)...) }, "1000 dimensions"},
		"more than its bytes":   {"bias", func(e *tfpb.BundleEntryProto) { e.Shape = tfShape(gibibyte) }, "but has 4 bytes"},
		"more than the shard":   {"bias", func(e *tfpb.BundleEntryProto) { e.Shape, e.Size = tfShape(gibibyte), 4*gibibyte }, "truncated"},
		"more than its pieces":  {"table", func(e *tfpb.BundleEntryProto) { e.Shape = tfShape(2, gibibyte/2) }, "do not make it up"},
		"one piece twice":       {"table", func(e *tfpb.BundleEntryProto) { e.Slices[1] = e.Slices[0] }, "do not make it up"},
		"the bytes of a second": {"bias", func(e *tfpb.BundleEntryProto) { e.Shape, e.ShardId, e.Size = tfShape(400), 0, 1600 }, "share bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := smallSavedModel(t, "2 200 -:98,3", "")
			all := rowsOf(t, folder[indexFile].Data)
			c.change(all[slices.IndexFunc(all, func(r row) bool { return r.key == c.key })].value.(*tfpb.BundleEntryProto))
			folder[indexFile].Data = all.index(t, tableLayout{})
			refused(t, c.want, func() error { return exerciseFor(patience, folder, ".", gerun.WithLimits(gerun.Limits{})) })
		})
	}
}
