package fuzz

import (
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/importer/tensorflow"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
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

// FuzzSavedModel changes a small graph, with its saver, signature and assets, and the entries of its checkpoint.
func FuzzSavedModel(f *testing.F) {
	sound, ops := smallSavedModel(f), tensorflow.Ops()
	rows := rowsOf(f, sound[indexFile].Data)
	f.Add(sound[graphFile].Data, []byte{}, []byte{})
	f.Fuzz(func(t *testing.T, file, edits, entryEdits []byte) {
		folder := maps.Clone(sound)
		file = edited(file, new(tfpb.SavedModel), edits, ops)
		folder[graphFile] = &fstest.MapFile{Data: file}
		if len(entryEdits)%4 == 1 { // seldom, since most such edits end the model before it runs
			folder[indexFile] = &fstest.MapFile{Data: rows.edited(entryEdits, sound[firstShard(sound)].Data).index(t, tableLayout{})}
		}
		judge(t, file, func() error { return exercise(folder, ".") })
	})
}

// smallSavedModel puts a graph of a few nodes beside a real checkpoint. The graphs that TensorFlow saves take ten times as long to try.
func smallSavedModel(t testing.TB, replacements ...string) fstest.MapFS {
	folder := inMemory(t, "../../../testdata/savedmodels/session")
	folder[graphFile].Data = fromText(t, seed(t, "saved_model.txt", replacements...), new(tfpb.SavedModel))
	return folder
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

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
