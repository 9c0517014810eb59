package tensor

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"unsafe"
)

// NPYReader reads an array a few rows at a time, so that it may be larger than memory.
type NPYReader struct {
	r        io.Reader
	header   npyHeader
	maxBytes int64
	done     int     // rows
	whole    *Tensor // of an array in Fortran order, whose rows are scattered over the file
}

// NewNPYReader reads the header of an array, as ReadNPY does. MaxBytes bounds the result of one ReadRows.
func NewNPYReader(r io.Reader, maxBytes int64) (*NPYReader, error) {
	h, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	if _, err := h.shape.Count(); err != nil {
		return nil, err
	}
	return &NPYReader{r: r, header: h, maxBytes: maxBytes}, nil
}

// Shape returns the dimensions of the whole array.
func (r *NPYReader) Shape() Shape { return slices.Clone(r.header.shape) }

// ReadRows returns up to n more rows along the first axis, or io.EOF when there are none.
// An array in Fortran order is read whole at the first call.
func (r *NPYReader) ReadRows(n int) (*Tensor, error) {
	part := r.header
	if len(part.shape) == 0 || n < 1 {
		return nil, fmt.Errorf("cannot read %d rows of an array of shape %s", n, part.shape)
	}
	n = min(n, part.shape[0]-r.done)
	if n == 0 {
		return nil, io.EOF
	}
	part.shape = append(Shape{n}, part.shape[1:]...)
	first := r.done
	r.done += n
	if !part.fortran {
		return part.read(r.r, r.maxBytes)
	}
	if first == 0 {
		var err error
		r.whole, err = r.header.read(r.r, r.maxBytes)
		if err != nil {
			r.done = 0
			return nil, err
		}
	}
	start := unsafe.Add(r.whole.h.Data, first*part.shape[1:].Len()*part.dtype.Size())
	return over(start, part.dtype, part.shape.Len(), part.shape), nil
}

// WriteNPYParts is WriteNPY for an array that is not in memory. Its elements are those of the parts, one after
// another, whatever their shapes. Strings are gone over twice, first to find the longest.
func WriteNPYParts(w io.Writer, dtype DType, shape Shape, parts iter.Seq2[*Tensor, error]) error {
	missing, err := shape.Count()
	if err != nil {
		return err
	}
	code, write, err := npyEncoding(dtype, parts)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := writeNPYHeader(buffered, code, shape); err != nil {
		return err
	}
	for part, err := range parts {
		if err != nil {
			return err
		}
		if part.DType() != dtype {
			return fmt.Errorf("a part of a %s array is %s", dtype, part)
		}
		if err := write(buffered, part); err != nil {
			return err
		}
		missing -= part.Len()
	}
	if missing != 0 {
		return fmt.Errorf("shape %s needs %d elements, got %d", shape, shape.Len(), shape.Len()-missing)
	}
	return buffered.Flush()
}

// npyEncoding returns numpy's name for the type, and a function that writes one part's elements.
func npyEncoding(dtype DType, parts iter.Seq2[*Tensor, error]) (string, func(io.Writer, *Tensor) error, error) {
	switch {
	case dtype == String:
		return npyStringEncoding(parts)
	case dtype == BFloat16:
		return npyCodes[Float32], func(w io.Writer, t *Tensor) error {
			wide, err := t.Convert(Float32)
			if err == nil {
				_, err = w.Write(wide.Bytes())
			}
			return err
		}, nil
	case dtype.IsPlain():
		return npyCodes[dtype], func(w io.Writer, t *Tensor) error {
			_, err := w.Write(t.Bytes())
			return err
		}, nil
	default:
		return "", nil, fmt.Errorf("a .npy file holds numbers or strings, got %s", dtype)
	}
}

func npyStringEncoding(parts iter.Seq2[*Tensor, error]) (string, func(io.Writer, *Tensor) error, error) {
	width := 1
	for part, err := range parts {
		values, typeErr := Data[string](part)
		if err != nil || typeErr != nil {
			return "", nil, errors.Join(err, typeErr)
		}
		for _, s := range values {
			width = max(width, len(s))
		}
	}
	field := make([]byte, width)
	return "S" + strconv.Itoa(width), func(w io.Writer, t *Tensor) error {
		for _, s := range elements[string](t) {
			clear(field[copy(field, s):])
			if _, err := w.Write(field); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// singlePart yields t as an array's one part.
func singlePart(t *Tensor) iter.Seq2[*Tensor, error] {
	return func(yield func(*Tensor, error) bool) { yield(t, nil) }
}
