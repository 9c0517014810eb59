package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

var errOutside = errors.New("the path leaves the model's folder")

// readExternal reads the bytes of a tensor that is stored in a file beside the model.
func (f *file) readExternal(entries []*onnxpb.TensorProto_Entry, length int64) ([]byte, error) {
	place := map[string]string{"offset": "0", "length": strconv.FormatInt(length, 10)}
	for _, entry := range entries {
		place[entry.GetKey()] = entry.GetValue()
	}
	raw, err := f.readPlace(place, length)
	if err != nil {
		return nil, fmt.Errorf("external data %q: %w", place["location"], err)
	}
	return raw, nil
}

func (f *file) readPlace(place map[string]string, length int64) ([]byte, error) {
	if f.folder == nil {
		return nil, errors.New("there is no folder to look in")
	}
	offset, err := strconv.ParseInt(place["offset"], 10, 64)
	if err != nil || offset < 0 {
		return nil, fmt.Errorf("%q is not an offset", place["offset"])
	}
	// Some exporters write a length of zero for a whole file.
	if stated, err := strconv.ParseInt(place["length"], 10, 64); err != nil || stated != length && stated != 0 {
		return nil, fmt.Errorf("its length is %q, but the tensor needs %d bytes", place["length"], length)
	}
	name, err := insideFolder(place["location"])
	if err != nil {
		return nil, err
	}
	// Looking before opening, because opening a pipe would hang.
	info, err := fs.Stat(f.folder, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case offset > info.Size() || length > info.Size()-offset:
		truncated := fmt.Errorf("the file is truncated: it has %d bytes, and the tensor needs %d from offset %d", info.Size(), length, offset)
		return nil, importer.OrLFSPointer(f.folder, name, truncated)
	}
	if err := f.countUnstored(f.overdraw(name, info.Size(), length)); err != nil {
		return nil, err
	}
	return importer.ReadRange(f.folder, name, offset, length)
}

// overdraw notes a read of a file, and returns how much of it is beyond the file's size, as when tensors share a range.
func (f *file) overdraw(name string, size, length int64) int64 {
	left, known := f.unread[name]
	if !known {
		left = size
	}
	f.unread[name] = max(left-length, 0)
	return max(length-left, 0)
}

// insideFolder cleans a relative path written on any system. Where symbolic links may lead is for the folder to decide.
func insideFolder(location string) (string, error) {
	name := path.Clean(strings.ReplaceAll(location, `\`, "/"))
	if !fs.ValidPath(name) || filepath.VolumeName(name) != "" {
		return "", errOutside
	}
	return name, nil
}
