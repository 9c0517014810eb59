package state

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/maskedcrc"
)

// TFRecord is the Format in which each record is its length, the length's checksum, the data, and the data's checksum.
func TFRecord(r *bufio.Reader, number int, limits limit.Limits) (string, error) {
	const lengthSize, checksumSize = 8, 4
	var head [lengthSize + checksumSize]byte
	if _, err := io.ReadFull(r, head[:]); errors.Is(err, io.EOF) {
		return "", err
	} else if err != nil {
		return "", cutShort(number, err)
	}
	if !matches(head[:lengthSize], head[lengthSize:]) {
		if number == 1 && bytes.HasPrefix(head[:], []byte("\x1f\x8b")) {
			return "", errors.New("it is compressed with gzip, but the graph does not give the compression type GZIP")
		}
		return "", fmt.Errorf("record %d is damaged, or this is no TFRecord file: the checksum of its length does not match", number)
	}
	length := int(min(binary.LittleEndian.Uint64(head[:]), math.MaxInt-checksumSize))
	if err := limits.CheckTensor(length, 1); err != nil {
		return "", fmt.Errorf("record %d is %w", number, err)
	}
	body, err := readExactly(r, length+checksumSize)
	if err != nil {
		return "", cutShort(number, err)
	}
	if !matches(body[:length], body[length:]) {
		return "", fmt.Errorf("record %d is damaged: its checksum does not match", number)
	}
	return string(body[:length]), nil
}

func matches(data, checksum []byte) bool {
	return maskedcrc.Sum(data) == binary.LittleEndian.Uint32(checksum)
}

// readExactly returns n bytes, valid until the next read. It takes memory only for bytes that the file really has.
func readExactly(r *bufio.Reader, n int) ([]byte, error) {
	if n > r.Size() {
		var large bytes.Buffer
		_, err := io.CopyN(&large, r, int64(n))
		return large.Bytes(), err
	}
	data, err := r.Peek(n)
	if err == nil {
		_, err = r.Discard(n)
	}
	return data, err
}

func cutShort(number int, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("record %d is truncated", number)
	}
	return fmt.Errorf("record %d is damaged: %w", number, err)
}

// TextLine is the Format in which each record is a line, without its ending, a byte order mark or, as in TensorFlow, any carriage return.
func TextLine(r *bufio.Reader, number int, limits limit.Limits) (string, error) {
	var line strings.Builder
	for {
		part, err := r.ReadSlice('\n')
		if err := limits.CheckTensor(line.Len()+len(part), 1); err != nil {
			return "", fmt.Errorf("line %d is %w", number, err)
		}
		line.Write(part)
		text := line.String()
		if number == 1 {
			text = strings.TrimPrefix(text, "\ufeff")
		}
		switch {
		case err == nil, errors.Is(err, io.EOF) && text != "":
			return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\r", ""), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

// FixedLength returns the Format of records that all have one length, between a header and a footer.
func FixedLength(header, length, footer int) (Format, error) {
	const longestFooter = 4 << 10
	if header < 0 || length < 1 || footer < 0 || footer > longestFooter {
		return nil, fmt.Errorf("cannot read records of %d bytes between a header of %d and a footer of %d", length, header, footer)
	}
	return func(r *bufio.Reader, number int, limits limit.Limits) (string, error) {
		if err := limits.CheckTensor(length, 1); err != nil {
			return "", fmt.Errorf("each record is %w", err)
		}
		if number == 1 {
			if _, err := r.Discard(header); err != nil {
				return "", cutShort(number, err)
			}
		}
		if rest, err := r.Peek(footer + 1); errors.Is(err, io.EOF) && len(rest) == footer {
			return "", io.EOF
		}
		data, err := readExactly(r, length)
		record := string(data)
		if err == nil {
			_, err = r.Peek(footer)
		}
		if err != nil {
			return "", cutShort(number, err)
		}
		return record, nil
	}, nil
}
