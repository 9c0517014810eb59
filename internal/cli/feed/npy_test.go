package feed

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

func TestNothingMayFollowAnArray(t *testing.T) {
	var file bytes.Buffer
	if err := tensor.WriteNPY(&file, tensor.Vector[float32](1, 2)); err != nil {
		t.Fatal(err)
	}
	expect(t, Parser{}, "x.npy", file.String()+file.String(), graph.Desc{}, "a second array")
	expect(t, Parser{}, "x.npy", file.String()+"more", graph.Desc{}, "more data than its header")
}

func TestADamagedArchiveIsFoundOutInBatches(t *testing.T) {
	var file bytes.Buffer
	archive := tensor.NewNPZWriter(&file)
	if err := errors.Join(archive.Add("x", tensor.Vector([]byte("rows")...)), archive.Close()); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "x.npz")
	if err := os.WriteFile(path, bytes.Replace(file.Bytes(), []byte("rows"), []byte("rowz"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	sources, err := Parser{Lazy: true}.Parse(path)
	if err != nil {
		t.Fatal(err)
	}
	arrays, err := (&Batcher{Size: 2}).Arrays(sources)
	if err != nil {
		t.Fatal(err)
	}
	defer arrays.Close()
	for _, batchErr := range arrays.All {
		err = batchErr
	}
	if !errors.Is(err, zip.ErrChecksum) {
		t.Errorf("got %v", err)
	}
}
