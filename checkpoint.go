package gerun

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Checkpoint is what gerun reads from and writes to a TensorFlow checkpoint.
type Checkpoint struct {
	// Variables go by their names in a session. In the files they have the keys that the model's saver uses, or else those names.
	Variables map[string]*tensor.Tensor
	// Note is any text of the caller's. TensorFlow ignores it.
	Note string
}

const noteKey = "_GERUN_NOTE"

// ReadCheckpoint reads those of the model's variables that a checkpoint has, for [Session.SetVariables].
// The names of its files start with prefix, as in "run/model.ckpt-100".
func (m *Model) ReadCheckpoint(prefix string) (Checkpoint, error) {
	read, err := m.readCheckpoint(os.DirFS(filepath.Dir(prefix)), filepath.Base(prefix))
	return read, inFile(prefix, err)
}

func (m *Model) readCheckpoint(folder fs.FS, prefix string) (Checkpoint, error) {
	reader, err := checkpoint.Open(folder, prefix, m.limits)
	if err != nil {
		return Checkpoint{}, err
	}
	read, keys := Checkpoint{Variables: Feeds{}}, tensorflow.SavedKeys(m.imported.Graph, m.limits)
	for name := range m.variables() {
		if saved := savedKey(keys, name); reader.Has(saved.Key) {
			read.Variables[name], err = reader.Read(saved.Key, saved.Part)
		}
		if err != nil {
			return Checkpoint{}, err
		}
	}
	if len(read.Variables) == 0 {
		return Checkpoint{}, fmt.Errorf("%w: the checkpoint has none of the model's variables", ErrInput)
	}
	if reader.Has(noteKey) {
		note, err := reader.Read(noteKey, "")
		texts, _ := tensor.Data[string](note)
		if err != nil || len(texts) != 1 {
			return Checkpoint{}, cmp.Or(err, fmt.Errorf("%s is not one string", noteKey))
		}
		read.Note = texts[0]
	}
	return read, nil
}

// WriteCheckpoint writes a checkpoint that TensorFlow can restore, in a folder that exists. If the model came with a checkpoint,
// as a SavedModel does, whatever else that has is copied, so the new one can take its place.
func (p *Program) WriteCheckpoint(prefix string, c Checkpoint) error {
	folder := runenv.Files{Writable: []string{filepath.Dir(prefix)}}
	if _, err := os.Stat(folder.Writable[0]); err != nil {
		return err
	}
	return checkpoint.Write(folder, prefix, func(w *checkpoint.Writer) error {
		for _, name := range slices.Sorted(maps.Keys(c.Variables)) {
			if _, known := p.variables[name]; !known || c.Variables[name] == nil {
				return fmt.Errorf("%w: %q is not a variable of the model, or has no value", ErrInput, name)
			}
			saved := savedKey(p.savedKeys, name)
			if err := w.Add(saved.Key, saved.Part, c.Variables[name]); err != nil {
				return err
			}
		}
		if err := p.copyOwnCheckpoint(w); err != nil || c.Note == "" {
			return err
		}
		return w.Add(noteKey, "", tensor.Scalar(c.Note))
	})
}

func (p *Program) copyOwnCheckpoint(w *checkpoint.Writer) error {
	if p.checkpoint == "" {
		return nil
	}
	own, err := checkpoint.Open(p.files.Beside(), p.checkpoint, p.limits)
	if err != nil {
		return err
	}
	own.Forget(noteKey)
	return w.AddAll(own, true)
}

func savedKey(keys map[string]importer.SavedKey, variable string) importer.SavedKey {
	return cmp.Or(keys[variable], importer.SavedKey{Key: variable})
}
