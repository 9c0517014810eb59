package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// Folder is the pictures and sounds in and below a directory.
type Folder struct {
	path string
	// Files are in the order of their names, which are relative and have forward slashes. Others are in no format that is read.
	Files, Others []string
}

// FolderIn returns the directory that a value of --input names, if it names one, and the name of its input.
func FolderIn(flag string) (name, folder string, ok bool) {
	name, folder = splitFlag(flag)
	info, err := os.Stat(folder)
	return name, folder, err == nil && info.IsDir()
}

// ListFolder leaves out hidden files and folders, and does not follow links to folders.
func ListFolder(path string) (*Folder, error) {
	f := &Folder{path: path}
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX"
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case isMedia(name):
			f.Files = append(f.Files, name)
		default:
			f.Others = append(f.Others, name)
		}
		return nil
	})
	if err == nil && len(f.Files) == 0 {
		err = errors.New("the folder has no PNG, JPEG, WebP, GIF, BMP, TIFF or WAV file")
	}
	return f, err
}

func (f *Folder) pathOf(file string) string { return filepath.Join(f.path, filepath.FromSlash(file)) }

// Batched reports whether an input has a first axis along which the folder's files can be joined.
func (f *Folder) Batched(input graph.Desc) bool {
	switch {
	case !input.Ranked:
		return true
	case input.DType == tensor.String:
		return input.Rank() > 0
	case isSound(f.Files[0]):
		layout, _ := soundLayoutOf(input)
		return layout.batched
	case input.Rank() == 3: // [N,H,W], unless an end is the channels
		return (input.Dim(0) < 0 || input.Dim(0) == 1 || input.Dim(0) > 4) && input.Dim(1) > 4 && input.Dim(2) > 4
	case input.Rank() == 2: // [N,H*W], unless it is [H,W]
		return (input.Dim(0) < 0 || input.Dim(0) == 1) && input.Dim(1) > 0
	default:
		return input.Rank() == 4
	}
}

// Records makes each file of a folder a row of the schema's one input, with the file's name as its id.
func (p Parser) Records(f *Folder) Records {
	tell, once := p.tell, new(sync.Once)
	p.Guessed = func(how string) { once.Do(func() { tell(how) }) }
	return Records{read: func(s *Schema) iter.Seq[record] {
		return func(yield func(record) bool) {
			input := s.Inputs[0]
			for i := s.start; i < len(f.Files); i++ {
				t, err := p.readRow(f.pathOf(f.Files[i]), input.Desc, s.axes[input.Name])
				r := record{position: i + 1, file: f.Files[i], feeds: gerun.Feeds{input.Name: t}}
				r.id, _ = json.Marshal(r.file) // cannot fail for a string
				r.err = r.fault(err)
				if !yield(r) {
					return
				}
			}
		}
	}}
}

// readRow reads a file as a batch of one row.
func (p Parser) readRow(file string, want graph.Desc, axis int) (*tensor.Tensor, error) {
	if axis != rows.Whole {
		want = withAnyRows(want, axis)
	}
	t, err := p.readMedia(file, want)
	if err != nil {
		return nil, err
	}
	if axis != rows.Whole && t.Rank() == 0 {
		return t.Reshape(1)
	}
	if axis != rows.Whole && (axis >= t.Rank() || t.Shape()[axis] != 1) {
		return nil, fmt.Errorf("it gives %s, which is not one row", t)
	}
	return Fit(t, want)
}
