package runenv

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

// layOut makes files that each hold their own name, and returns a policy that allows two of the directories.
func layOut(t *testing.T) Files {
	t.Chdir(t.TempDir())
	tree := fstest.MapFS{}
	for _, name := range []string{"model/a", "model/sub/b", "data/c", "data2/d", "private"} {
		tree[name] = &fstest.MapFile{Data: []byte(name)}
	}
	if err := os.CopyFS(".", tree); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.Symlink("../private", "model/out"), os.Symlink("../data/c", "model/across")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	return Files{Folder: "model", Allowed: []string{"data", "missing"}}
}

func contents(files Files, name string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(file)
	return string(data), errors.Join(err, file.Close())
}

func TestOpen(t *testing.T) {
	files := layOut(t)
	absolute, _ := filepath.Abs("data/c")
	for name, want := range map[string]string{
		"a": "model/a", "./sub/b": "model/sub/b", "model/a": "model/a", "data/c": "data/c", absolute: "data/c", "across": "data/c",
	} {
		if got, err := contents(files, name); got != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
	for name, want := range map[string]error{
		"private": ErrNotAllowed, "../private": ErrNotAllowed, "out": ErrNotAllowed, "data2/d": ErrNotAllowed,
		"data/../private": ErrNotAllowed, "nowhere": fs.ErrNotExist, "sub": errNotRegular,
	} {
		if _, err := contents(files, name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if _, err := contents(Files{}, "private"); !errors.Is(err, ErrNotAllowed) {
		t.Errorf("the zero policy gave %v", err)
	}
	if got, err := contents(Files{Model: fstest.MapFS{"x": {Data: []byte("embedded")}}}, "./x"); got != "embedded" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestGlob(t *testing.T) {
	files := layOut(t)
	want := []string{filepath.FromSlash("model/a"), filepath.FromSlash("model/across"), filepath.FromSlash("model/sub")}
	if got, err := files.Glob("*"); !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	if got, err := files.Glob("data2/*"); !errors.Is(err, ErrNotAllowed) {
		t.Errorf("got %v and %v", got, err)
	}
}
