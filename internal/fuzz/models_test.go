package fuzz

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/storage"
	"github.com/syndtr/goleveldb/leveldb/table"
	"github.com/syndtr/goleveldb/leveldb/util"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/onnx"
	"github.com/gerun/gerun/internal/onnx/onnxpb"
	"github.com/gerun/gerun/internal/tensorflow"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
)

func FuzzGraphDef(f *testing.F) {
	read := func(file importer.Source, limits limit.Limits) (*importer.Model, error) {
		return tensorflow.Read(file, limits)
	}
	format{".pb", tensorflow.Ops(), new(tfpb.GraphDef), tfNode, read}.fuzz(f)
}

func FuzzONNX(f *testing.F) {
	read := func(file importer.Source, limits limit.Limits) (*importer.Model, error) {
		return onnx.Read(file, nil, limits)
	}
	format{".onnx", onnx.Ops(), new(onnxpb.ModelProto), onnxNode, read}.fuzz(f)
}

func (k format) fuzz(f *testing.F) {
	name := "model" + k.extension
	k.addOps(f)
	k.addFiles(f)
	f.Fuzz(func(t *testing.T, file, edits []byte) {
		file = edited(file, k.message, edits, k.ops)
		judge(t, file, func() error { return exercise(oneFile(name, file), name) })
	})
}

const indexFile, graphFile = "variables/variables.index", "saved_model.pb"

// FuzzSavedModel changes the bytes of a checkpoint's index and first shard, the index's entries, and the graph.
func FuzzSavedModel(f *testing.F) {
	var folders []fstest.MapFS
	for i, name := range []string{"dense", "module", "session"} {
		folder := inMemory(f, "../../testdata/savedmodels/"+name)
		folders = append(folders, folder)
		f.Add(uint8(i), folder[indexFile].Data, folder[firstShard(folder)].Data, []byte{}, []byte{})
	}
	ops := tensorflow.Ops()
	f.Fuzz(func(t *testing.T, which uint8, index, shard, entryEdits, graphEdits []byte) {
		sound, folder := folders[int(which)%len(folders)], fstest.MapFS{}
		for name, file := range sound {
			folder[name] = file
		}
		if bytes.Equal(index, sound[indexFile].Data) {
			index = editEntries(t, index, shard, entryEdits)
		} else {
			index = withChecksums(index)
		}
		folder[indexFile], folder[firstShard(sound)] = &fstest.MapFile{Data: index}, &fstest.MapFile{Data: shard}
		folder[graphFile] = &fstest.MapFile{Data: edited(sound[graphFile].Data, new(tfpb.SavedModel), graphEdits, ops)}
		judge(t, index, func() error { return exercise(folder, ".") })
	})
}

func inMemory(t testing.TB, dir string) fstest.MapFS {
	folder := fstest.MapFS{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			folder[name] = &fstest.MapFile{Data: read(t, dir+"/"+name)}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func firstShard(folder fstest.MapFS) string {
	for name := range folder {
		if strings.Contains(name, ".data-00000") {
			return name
		}
	}
	return ""
}

// editEntries rewrites a sound index with edited entries, whose checksums are those of the shard.
func editEntries(t *testing.T, index, shard, edits []byte) []byte {
	options := &opt.Options{Compression: opt.NoCompression}
	reader, err := table.NewReader(bytes.NewReader(index), int64(len(index)), storage.FileDesc{}, nil, nil, options)
	must(t, err)
	var keys [][]byte
	var rows []proto.Message
	for it := reader.NewIterator(nil, nil); it.Next(); {
		var row proto.Message = new(tfpb.BundleEntryProto)
		if len(it.Key()) == 0 {
			row = new(tfpb.BundleHeaderProto)
		}
		must(t, proto.Unmarshal(it.Value(), row))
		keys, rows = append(keys, slices.Clone(it.Key())), append(rows, row)
	}
	edit(edits, nil, rows...)
	var rewritten bytes.Buffer
	writer := table.NewWriter(&rewritten, options)
	for i, row := range rows {
		if e, ok := row.(*tfpb.BundleEntryProto); ok && e.Dtype != tfpb.DataType_DT_STRING && e.ShardId == 0 &&
			e.Offset >= 0 && e.Size >= 0 && e.Size <= int64(len(shard))-e.Offset {
			e.Crc32C = util.NewCRC(shard[e.Offset:][:e.Size]).Value()
		}
		must(t, writer.Append(keys[i], encoded(t, row)))
	}
	must(t, writer.Close())
	return rewritten.Bytes()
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
			binary.LittleEndian.PutUint32(index[end+1:], util.NewCRC(index[start:end+1]).Value())
		}
	}
	return index
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
