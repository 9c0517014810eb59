package importer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

// CountElements returns the length of a tensor that a file declares, if that is within the limits.
func CountElements(limits limit.Limits, dtype tensor.DType, shape tensor.Shape) (int, error) {
	count, err := shape.Count()
	if err != nil {
		return 0, err
	}
	if err := limits.CheckTensor(count, dtype.Size()); err != nil {
		return 0, fmt.Errorf("%s%s is %w", dtype, shape, err)
	}
	return count, nil
}

// CheckUnstored refuses a model that would take that many bytes beyond what its files hold.
func CheckUnstored(limits limit.Limits, bytes int64) error {
	if err := limits.CheckTotal(bytes, "constants that the file does not spell out"); err != nil {
		return fmt.Errorf("the model is %w", err)
	}
	return nil
}

// ReadRange reads a part of a file. The caller has made sure that the file is that long.
func ReadRange(files fs.FS, name string, offset, length int64) (raw []byte, err error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else { // as in a zip archive
		_, err = io.CopyN(io.Discard, file, offset)
	}
	if err != nil {
		return nil, err
	}
	raw = make([]byte, length)
	_, err = io.ReadFull(file, raw)
	return raw, err
}
