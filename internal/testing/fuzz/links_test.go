package fuzz

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// asCache writes a folder in which the named files are links to a directory beside it, as a download cache has them.
func asCache(t *testing.T, files fstest.MapFS, linked ...string) (folder, blobs string) {
	folder, blobs = t.TempDir(), t.TempDir()
	must(t, os.CopyFS(folder, files))
	for _, name := range linked {
		blob := filepath.Join(blobs, filepath.Base(name))
		must(t, os.Rename(filepath.Join(folder, name), blob))
		if err := os.Symlink(blob, filepath.Join(folder, name)); err != nil {
			t.Skip("cannot make symbolic links:", err)
		}
	}
	return folder, blobs
}

func TestLinksLeadOutOnlyWhereAllowed(t *testing.T) {
	external := fstest.MapFS{"weights": {Data: make([]byte, 4)}, "m.onnx": {Data: fromText(t, `opset_import { version: 21 } graph {
		initializer { name: "y" data_type: 1 data_location: EXTERNAL external_data { key: "location" value: "weights" } }
		output { name: "y" } }`, new(onnxpb.ModelProto))}}
	saved := inMemory(t, "../../../testdata/savedmodels/dense")
	for _, c := range []struct {
		files       fstest.MapFS
		model, link string
		want        error
	}{
		{external, "m.onnx", "m.onnx", nil}, // the user's own choice
		{external, "m.onnx", "weights", runenv.ErrNotAllowed},
		{saved, ".", graphFile, runenv.ErrNotAllowed},
		{saved, ".", indexFile, runenv.ErrNotAllowed},
		{saved, ".", firstShard(saved), runenv.ErrNotAllowed},
		{saved, ".", "variables", runenv.ErrNotAllowed},
	} {
		folder, blobs := asCache(t, c.files, c.link)
		compile := func(options ...gerun.LoadOption) error {
			model, err := gerun.Load(filepath.Join(folder, c.model), options...)
			if err != nil {
				return err
			}
			program, err := model.Compile(t.Context())
			if err == nil {
				program.Close()
			}
			return err
		}
		if err := compile(); !errors.Is(err, c.want) {
			t.Errorf("with %s a link, got %v, want %v", c.link, err, c.want)
		}
		must(t, compile(gerun.AllowRead(blobs)))
	}
}
