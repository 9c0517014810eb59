package result

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// Arrays saves outputs as numpy's arrays, with the batches of each joined into one. It must be discarded in the end.
type Arrays struct {
	path, idField  string
	write          func(name string, dtype tensor.DType, shape tensor.Shape, parts iter.Seq2[*tensor.Tensor, error]) error
	finish         func() error
	spools         []*spool
	single, hasIDs bool
}

// NewNPZ returns a sink that writes an archive, which is going to be at path. Rows' ids are saved as strings under idField.
func NewNPZ(w io.Writer, path, idField string) *Arrays {
	archive := tensor.NewNPZWriter(w)
	return &Arrays{path: path, idField: idField, write: archive.AddParts, finish: archive.Close}
}

// NewNPY is NewNPZ for a run that gives exactly one array.
func NewNPY(w io.Writer, path string) *Arrays {
	errNotOne := errors.New("a .npy file holds exactly one array: save to an .npz file, or choose one --output")
	written := false
	return &Arrays{
		path: path, single: true,
		write: func(_ string, dtype tensor.DType, shape tensor.Shape, parts iter.Seq2[*tensor.Tensor, error]) error {
			if written {
				return errNotOne
			}
			written = true
			return tensor.WriteNPYParts(w, dtype, shape, parts)
		},
		finish: func() error {
			if !written {
				return errors.New("there is no array to save")
			}
			return nil
		},
	}
}

// Add implements Sink.
func (a *Arrays) Add(p Part) error {
	if err := a.addIDs(p); err != nil {
		return err
	}
	for _, o := range p.Outputs {
		var err error
		if o.Axis == rows.Whole {
			err = a.write(p.key(o), o.DType(), o.Shape(), func(yield func(*tensor.Tensor, error) bool) { yield(o.Tensor, nil) })
		} else {
			err = a.spool(o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addIDs saves an id for every row, once any has had one. A row without gets an empty string.
func (a *Arrays) addIDs(p Part) error {
	ids := p.IDs
	if !a.hasIDs {
		if a.single || !slices.ContainsFunc(ids, func(id json.RawMessage) bool { return id != nil }) {
			return nil
		}
		a.hasIDs, ids = true, append(make([]json.RawMessage, p.First), ids...)
	}
	if slices.ContainsFunc(p.Outputs, func(o Output) bool { return o.Name == a.idField }) {
		return errIDTaken(a.idField)
	}
	return a.spool(Output{Tensor: idStrings(ids), Name: a.idField})
}

func idStrings(ids []json.RawMessage) *tensor.Tensor {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = idText(id)
	}
	return tensor.Vector(texts...)
}

// idText returns an id that is a string without its quotes, and any other as it was written.
func idText(id json.RawMessage) string {
	var text string
	if err := json.Unmarshal(id, &text); err != nil {
		return string(id)
	}
	return text
}

func (a *Arrays) spool(o Output) error {
	if at := slices.IndexFunc(a.spools, func(s *spool) bool { return s.first.Name == o.Name }); at >= 0 {
		return a.spools[at].add(o)
	}
	s, err := newSpool(o, a.path)
	if err != nil {
		return err
	}
	a.spools = append(a.spools, s)
	return s.add(o)
}

// Finish completes the file.
func (a *Arrays) Finish() error {
	for _, s := range a.spools {
		if err := a.write(s.first.Name, s.first.DType(), s.shape(), s.parts); err != nil {
			return err
		}
		s.file.Discard()
	}
	return a.finish()
}

// Discard removes the temporary files.
func (a *Arrays) Discard() {
	for _, s := range a.spools {
		s.file.Discard()
	}
}
