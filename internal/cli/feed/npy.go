package feed

import (
	"bufio"
	"errors"
	"io"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

func (p Parser) asNPY(s *Source, open func() (io.ReadCloser, error)) {
	s.read = func(graph.Desc) (*tensor.Tensor, error) {
		f, err := open()
		if err != nil {
			return nil, err
		}
		buffered := bufio.NewReader(f)
		t, err := tensor.ReadNPY(buffered, p.Limits.TensorBytes)
		if err == nil {
			err = checkArrayIsLast(buffered)
		}
		return t, errors.Join(err, f.Close())
	}
	s.open = func(graph.Desc) (rowReader, io.Closer, error) {
		f, err := open()
		if err != nil {
			return nil, nil, err
		}
		r := &npyRows{rest: bufio.NewReader(f)}
		r.NPYReader, err = tensor.NewNPYReader(r.rest, p.Limits.TensorBytes)
		if err == nil {
			err = r.checkEnd()
		}
		if err != nil {
			return nil, nil, errors.Join(err, f.Close())
		}
		return r, f, nil
	}
}

// npyRows reads an array that must be all of its file.
type npyRows struct {
	*tensor.NPYReader
	rest *bufio.Reader
	done int
}

func (r *npyRows) ReadRows(n int) (*tensor.Tensor, error) {
	t, err := r.NPYReader.ReadRows(n)
	if err != nil {
		return nil, err
	}
	r.done += n
	return t, r.checkEnd()
}

func (r *npyRows) checkEnd() error {
	if shape := r.Shape(); len(shape) == 0 || r.done < shape[0] {
		return nil
	}
	return checkArrayIsLast(r.rest)
}

// checkArrayIsLast refuses what would be dropped without a word, such as the arrays of further calls to numpy.save.
func checkArrayIsLast(rest *bufio.Reader) error {
	const magic = "\x93NUMPY"
	next, err := rest.Peek(len(magic))
	switch {
	case string(next) == magic:
		return errors.New("the file has a second array after the first: join them with numpy.concatenate, or give each a file")
	case len(next) > 0:
		return errors.New("the file has more data than its header describes")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
