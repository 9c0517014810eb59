package tensor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	npyMagic         = "\x93NUMPY"
	npyAlignment     = 64
	longestNPYHeader = 1 << 16
	runeBytes        = 4 // numpy's text is UTF-32
)

// npyCodes are numpy's names for the types of fixed size.
var npyCodes = [...]string{
	Float16: "f2", Float32: "f4", Float64: "f8", Int8: "i1", Int16: "i2", Int32: "i4", Int64: "i8",
	Uint8: "u1", Uint16: "u2", Uint32: "u4", Uint64: "u8", Bool: "b1", Complex64: "c8", Complex128: "c16",
}

// The header is a Python dict. Python 2 wrote an L after each dimension.
var (
	npyDescr  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]+)['"]|\[)`)
	npyOrder  = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape  = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([-\dL,\s]*)\)`)
	npyNumber = regexp.MustCompile(`-?\d+`)
)

var nativeIsBig = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// npyHeader describes the array that follows it in a .npy file.
type npyHeader struct {
	dtype   DType
	shape   Shape
	width   int  // bytes of one element in the file
	unicode bool // strings are UTF-32, not bytes
	swapped bool // the byte order is not this machine's
	fortran bool
}

func readNPYHeader(r io.Reader) (npyHeader, error) {
	var start [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return npyHeader{}, cutShort(err)
	}
	if string(start[:len(npyMagic)]) != npyMagic {
		return npyHeader{}, errors.New("not a .npy file: write one with numpy.save")
	}
	version := start[len(npyMagic)]
	if version < 1 || version > 3 {
		return npyHeader{}, fmt.Errorf("version %d of the .npy format is not supported", version)
	}
	var length [4]byte
	if _, err := io.ReadFull(r, length[:min(2*version, 4)]); err != nil {
		return npyHeader{}, cutShort(err)
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > longestNPYHeader {
		return npyHeader{}, fmt.Errorf("the .npy header is damaged: it claims to be %d bytes long", size)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return npyHeader{}, cutShort(err)
	}
	return parseNPYHeader(string(text))
}

func parseNPYHeader(text string) (npyHeader, error) {
	descr, order, shape := npyDescr.FindStringSubmatch(text), npyOrder.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return npyHeader{}, fmt.Errorf("the .npy header is damaged: %.100q", strings.TrimSpace(text))
	}
	h := npyHeader{fortran: order[1] == "True", swapped: descr[1] == ">" && !nativeIsBig || descr[1] == "<" && nativeIsBig}
	for _, digits := range npyNumber.FindAllString(shape[1], -1) {
		dim, err := strconv.Atoi(digits)
		if err != nil {
			return h, fmt.Errorf("the .npy header is damaged: a dimension is %.30s", digits)
		}
		h.shape = append(h.shape, dim)
	}
	return h, h.setType(descr[2])
}

func (h *npyHeader) setType(code string) error {
	if code == "" {
		return errors.New("the array has named fields: save each field as an array of its own")
	}
	if code[0] == 'O' {
		return errors.New("the array holds pickled Python objects: give it a type before saving, as with array.astype(str), astype(bytes) or astype('float32')")
	}
	if length, err := strconv.ParseUint(code[1:], 10, 28); err == nil && (code[0] == 'S' || code[0] == 'U') {
		h.dtype, h.width, h.unicode = String, int(length), code[0] == 'U'
		if h.unicode {
			h.width *= runeBytes
		}
		return nil
	}
	for dtype, known := range npyCodes {
		if code == known {
			h.dtype, h.width = DType(dtype), DType(dtype).Size()
			return nil
		}
	}
	return fmt.Errorf("numpy's type %.20q is not supported: convert the array before saving, as with array.astype('float32')", code)
}

// wordSize is the number of bytes that byte order applies to.
func (h *npyHeader) wordSize() int {
	switch {
	case h.unicode:
		return runeBytes
	case h.dtype == String:
		return 1
	case h.dtype.IsComplex():
		return h.width / 2
	default:
		return h.width
	}
}

// writeNPYHeader describes an array in C order and the machine's byte order.
func writeNPYHeader(w io.Writer, code string, shape Shape) error {
	order := "<"
	if code[0] == 'S' || code[1:] == "1" {
		order = "|"
	} else if nativeIsBig {
		order = ">"
	}
	dims := strings.ReplaceAll(strings.Trim(shape.String(), "[]"), ",", ", ")
	if len(shape) == 1 {
		dims += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, code, dims)
	const preamble = len(npyMagic) + 4
	text += strings.Repeat(" ", npyAlignment-1-(preamble+len(text))%npyAlignment) + "\n"
	if len(text) > math.MaxUint16 {
		return fmt.Errorf("a .npy file cannot hold %d dimensions", len(shape))
	}
	_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text))), text...))
	return err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the .npy data is cut short: %w", io.ErrUnexpectedEOF)
	}
	return err
}
