package feed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// rawReader reads a file of bare little-endian elements.
type rawReader struct {
	r      io.Reader
	dtype  tensor.DType
	shape  tensor.Shape
	limits limit.Limits
}

func (p Parser) asRaw(s *Source, file string) {
	s.open = func(want graph.Desc) (rowReader, io.Closer, error) { return p.openRaw(file, want) }
	s.read = func(want graph.Desc) (*tensor.Tensor, error) {
		r, f, err := p.openRaw(file, want)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return r.read(r.shape)
	}
}

func (p Parser) openRaw(file string, want graph.Desc) (*rawReader, io.Closer, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, nil, err
	}
	shape, err := rawShape(want, info.Size())
	if err != nil {
		return nil, nil, err
	}
	f, err := os.Open(file)
	return &rawReader{bufio.NewReader(f), want.DType, shape, p.Limits.OrDefault()}, f, err
}

// rawShape works out the one dimension that the model may leave free from the file's size.
func rawShape(want graph.Desc, size int64) (tensor.Shape, error) {
	isFree := func(dim int) bool { return dim < 0 }
	fixed := slices.DeleteFunc(slices.Clone(want.Shape), isFree)
	if !want.DType.IsPlain() || !want.Ranked || len(want.Shape)-len(fixed) > 1 {
		return nil, fmt.Errorf("a raw file's size does not tell the shape of %s; give a .npy file, which has it", want)
	}
	count, err := fixed.Count()
	if err != nil {
		return nil, err
	}
	unit := int64(count * want.DType.Size())
	free := slices.IndexFunc(want.Shape, isFree)
	switch {
	case free < 0 && size == unit:
		return want.Shape, nil
	case free < 0:
		return nil, fmt.Errorf("%s takes %d bytes, but the file has %d", want, unit, size)
	case unit == 0 || size%unit != 0:
		return nil, fmt.Errorf("%s takes a multiple of %d bytes, but the file has %d", want, unit, size)
	default:
		return rows.Resized(want.Shape, free, int(size/unit)), nil
	}
}

func (r *rawReader) Shape() tensor.Shape { return r.shape }

func (r *rawReader) ReadRows(n int) (*tensor.Tensor, error) {
	return r.read(rows.Resized(r.shape, 0, n))
}

func (r *rawReader) read(shape tensor.Shape) (*tensor.Tensor, error) {
	if err := r.limits.CheckTensor(shape.Len(), r.dtype.Size()); err != nil {
		return nil, err
	}
	data := make([]byte, shape.Len()*r.dtype.Size())
	if _, err := io.ReadFull(r.r, data); err != nil {
		return nil, errors.Join(errors.New("the file is cut short"), err)
	}
	return memory.Adopt(r.dtype, shape, data)
}
