package result

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gerun/gerun/internal/base/atomicfile"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// spool keeps an output's batches on disk, since numpy's files want an array's shape before its elements,
// and an archive one array after another. Numbers are stored bare, and each string after its length.
type spool struct {
	first  Output
	rows   int
	file   *atomicfile.File // never committed
	writer *bufio.Writer
	size   int64
	// batches is kept only if they must be interleaved, because the rows are not along the outermost axis.
	batches []spooled
}

type spooled struct {
	offset int64
	rows   int
}

// newSpool makes its file beside the destination, where there must be room anyway.
func newSpool(first Output, beside string) (*spool, error) {
	file, err := atomicfile.Create(beside)
	if err != nil {
		return nil, err
	}
	return &spool{first: first, file: file, writer: bufio.NewWriter(file)}, nil
}

func (s *spool) outer() int { return s.first.Shape()[:s.first.Axis].Len() }

func (s *spool) shape() tensor.Shape { return rows.Resized(s.first.Shape(), s.first.Axis, s.rows) }

func (s *spool) add(o Output) error {
	if !rows.Alike(s.first.Tensor, o.Tensor, o.Axis) {
		return fmt.Errorf("output %q is %s in one batch and %s in another, which one array cannot hold: save it as .jsonl, or name it as whole with --batch-axis",
			o.Name, s.first.Tensor, o.Tensor)
	}
	count := o.Shape()[o.Axis]
	s.rows += count
	if s.outer() != 1 {
		s.batches = append(s.batches, spooled{s.size, count})
	}
	data := o.Bytes()
	if o.DType() == tensor.String {
		for _, text := range memory.As[string](o.Tensor) {
			data = append(binary.LittleEndian.AppendUint64(data, uint64(len(text))), text...)
		}
	}
	s.size += int64(len(data))
	_, err := s.writer.Write(data)
	return err
}

// parts yields the elements of the joined array in order.
func (s *spool) parts(yield func(*tensor.Tensor, error) bool) {
	const mostAtOnce = 1 << 14
	if err := s.writer.Flush(); err != nil {
		yield(nil, err)
		return
	}
	batches := slices.Clone(s.batches)
	if s.outer() == 1 {
		batches = []spooled{{0, s.rows}}
	}
	inner := s.first.Shape()[s.first.Axis+1:].Len()
	for range s.outer() {
		for i := range batches {
			for left := batches[i].rows * inner; left > 0; left -= mostAtOnce {
				if part, err := s.read(&batches[i].offset, min(left, mostAtOnce)); !yield(part, err) || err != nil {
					return
				}
			}
		}
	}
}

// read returns count elements, and moves the offset past them.
func (s *spool) read(offset *int64, count int) (*tensor.Tensor, error) {
	part, err := tensor.New(s.first.DType(), count)
	if err != nil {
		return nil, err
	}
	if part.DType() != tensor.String {
		n, err := s.file.ReadAt(part.Bytes(), *offset)
		*offset += int64(n)
		return part, err
	}
	r := bufio.NewReader(io.NewSectionReader(s.file, *offset, s.size-*offset))
	for i := range count {
		var length uint64
		lengthErr := binary.Read(r, binary.LittleEndian, &length)
		text := make([]byte, length)
		if _, err := io.ReadFull(r, text); err != nil || lengthErr != nil {
			return nil, errors.Join(lengthErr, err)
		}
		memory.As[string](part)[i] = string(text)
		*offset += int64(binary.Size(length) + len(text))
	}
	return part, nil
}
