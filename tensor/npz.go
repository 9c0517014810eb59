package tensor

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/gerun/gerun/internal/base/limit"
)

// mostExpansion is how many times its own size an archive may hold, beyond what one tensor may.
const mostExpansion = 100

// ReadNPZ reads an archive of size bytes, as numpy.savez or savez_compressed writes it. Each array is read
// as by ReadNPY. Together they may take maxBytes plus 100 times the archive's size.
func ReadNPZ(r io.ReaderAt, size, maxBytes int64) (map[string]*Tensor, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return nil, fmt.Errorf("not a .npz file, or a damaged one: %w", err)
	}
	limits := limit.Limits{TensorBytes: maxBytes}.OrDefault()
	allowed := uint64(limits.TensorBytes) + mostExpansion*uint64(size)
	tooMuch := &limit.Error{What: "bytes unpacked from one archive", Limit: int64(allowed), Flag: "--max-tensor-bytes"}
	tensors := make(map[string]*Tensor, len(archive.File))
	for _, file := range archive.File {
		if file.FileInfo().IsDir() || strings.HasPrefix(file.Name, "__MACOSX/") {
			continue // added when someone zips .npy files by hand
		}
		name := strings.TrimSuffix(file.Name, ".npy")
		if tensors[name] != nil {
			return nil, fmt.Errorf("the archive has two arrays named %q", name)
		}
		if file.UncompressedSize64 > allowed {
			return nil, fmt.Errorf("array %q: %w", name, tooMuch)
		}
		t, err := readMember(file, maxBytes)
		if err != nil {
			return nil, fmt.Errorf("array %q: %w", name, err)
		}
		tensors[name] = t
		allowed -= min(allowed, max(file.UncompressedSize64, uint64(t.Len()*t.DType().Size())))
	}
	return tensors, nil
}

func readMember(file *zip.File, maxBytes int64) (*Tensor, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	t, err := ReadNPY(r, maxBytes)
	var unread int64
	if err == nil {
		unread, err = io.Copy(io.Discard, r) // the checksum is verified at the end
	}
	if err == nil && unread > 0 {
		err = errors.New("it has a second array, or more data than its header describes")
	}
	return t, errors.Join(err, r.Close())
}

// NPZWriter writes an archive for numpy.load, one array at a time and without compression.
type NPZWriter struct {
	archive *zip.Writer
	names   map[string]bool
}

// NewNPZWriter starts an archive, which is complete only after Close.
func NewNPZWriter(w io.Writer) *NPZWriter {
	return &NPZWriter{archive: zip.NewWriter(w), names: map[string]bool{}}
}

// SetComment gives the archive a comment of less than 64 KiB, which NumPy ignores.
func (w *NPZWriter) SetComment(text string) error { return w.archive.SetComment(text) }

// Add writes t under a new name, as WriteNPY does. It does not keep t.
func (w *NPZWriter) Add(name string, t *Tensor) error {
	if err := checkWritable(t); err != nil {
		return fmt.Errorf("array %q: %w", name, err)
	}
	return w.AddParts(name, t.DType(), t.Shape(), singlePart(t))
}

// AddParts writes an array under a new name, as WriteNPYParts does.
func (w *NPZWriter) AddParts(name string, dtype DType, shape Shape, parts iter.Seq2[*Tensor, error]) error {
	if w.names[name] {
		return fmt.Errorf("the archive has an array named %q already", name)
	}
	member, err := w.archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
	if err != nil {
		return err
	}
	w.names[name] = true
	return WriteNPYParts(member, dtype, shape, parts)
}

// Close finishes the archive. It does not close the underlying writer.
func (w *NPZWriter) Close() error { return w.archive.Close() }
