package tensor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/gerun/gerun/internal/base/limit"
)

// ReadNPY reads one array as numpy.save writes it, and nothing past its end. Unicode strings become UTF-8.
// It refuses an array of more than maxBytes; 0 stands for the default of 2 GiB.
func ReadNPY(r io.Reader, maxBytes int64) (*Tensor, error) {
	h, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	return h.read(r, maxBytes)
}

// read reads the elements that the header describes.
func (h *npyHeader) read(r io.Reader, maxBytes int64) (*Tensor, error) {
	count, err := h.shape.Count()
	if err != nil {
		return nil, err
	}
	limits := limit.Limits{TensorBytes: maxBytes}.OrDefault()
	if err := limits.CheckTensor(count, max(h.width, h.dtype.Size())); err != nil {
		return nil, fmt.Errorf("%s%s is %w", h.dtype, h.shape, err)
	}
	if _, err := (Shape{count, h.width}).Count(); err != nil {
		return nil, err
	}
	data, err := readAligned(r, count*h.width)
	if err != nil {
		return nil, cutShort(err)
	}
	h.normalise(data.Bytes())
	if h.dtype == String {
		return Wrap(h.strings(data.Bytes(), count), h.shape...)
	}
	return over(data.h.Data, h.dtype, count, h.shape), nil
}

// readAligned reads size bytes into memory that suits any element type. Since a header can claim any size,
// it allocates that only once an eighth has really come.
func readAligned(r io.Reader, size int) (*Tensor, error) {
	var first bytes.Buffer
	if _, err := io.CopyN(&first, r, int64(size/8)); err != nil {
		return nil, err
	}
	data := over(allocate(Uint8, size), Uint8, size, nil)
	_, err := io.ReadFull(io.MultiReader(&first, r), data.Bytes())
	return data, err
}

// normalise puts the file's data in the machine's byte order and in row-major order.
func (h *npyHeader) normalise(data []byte) {
	if size := h.wordSize(); h.swapped && size > 1 {
		for word := range slices.Chunk(data, size) {
			slices.Reverse(word)
		}
	}
	if h.dtype == Bool {
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	if h.fortran && len(data) > 0 {
		// Dimensions of one change no order, and leaving them out keeps the recursion shallow.
		shape := slices.DeleteFunc(slices.Clone(h.shape), func(dim int) bool { return dim == 1 })
		appendRowMajor(data[:0], bytes.Clone(data), shape, h.width, h.width)
	}
}

// appendRowMajor appends the elements of a column-major array whose first dimension steps by stride bytes.
func appendRowMajor(dst, src []byte, shape Shape, stride, width int) []byte {
	if len(shape) == 0 {
		return append(dst, src[:width]...)
	}
	for i := range shape[0] {
		dst = appendRowMajor(dst, src[i*stride:], shape[1:], stride*shape[0], width)
	}
	return dst
}

// strings cuts data into strings, which numpy pads with zeros to one width.
func (h *npyHeader) strings(data []byte, count int) []string {
	values := make([]string, count)
	var runes []rune
	for i := range values {
		field := data[i*h.width:][:h.width]
		if h.unicode {
			runes = runes[:0]
			for word := range slices.Chunk(field, runeBytes) {
				runes = append(runes, rune(binary.NativeEndian.Uint32(word)))
			}
			field = []byte(string(runes))
		}
		values[i] = string(bytes.TrimRight(field, "\x00"))
	}
	return values
}

// WriteNPY writes t for numpy.load. BFloat16, which numpy lacks, is written as float32. Strings are written
// as byte strings (dtype S), from which numpy drops any zero bytes at the end.
func WriteNPY(w io.Writer, t *Tensor) error {
	if err := checkWritable(t); err != nil {
		return err
	}
	return WriteNPYParts(w, t.DType(), t.Shape(), singlePart(t))
}

func checkWritable(t *Tensor) error {
	if t == nil || !t.DType().IsPlain() && t.DType() != String {
		return fmt.Errorf("a .npy file holds numbers or strings, got %s", t)
	}
	return nil
}
