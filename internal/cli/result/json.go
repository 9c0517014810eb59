package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// JSON writes a line for each step, or for each row of a batch.
type JSON struct {
	Writer io.Writer
	Top    Top
	// ID is the field for a row's id.
	ID string
}

// Add implements Sink.
func (j JSON) Add(p Part) error {
	if err := j.Top.check(p); err != nil {
		return err
	}
	e := encoder{top: j.Top}
	if p.Rows == 0 {
		e.step(p)
	}
	for i := range p.Rows {
		e.row(p, i, j.ID)
	}
	if e.err != nil {
		return e.err
	}
	_, err := e.WriteTo(j.Writer)
	return err
}

// encoder writes JSON with its keys in order, and keeps its first error.
type encoder struct {
	bytes.Buffer
	top Top
	err error
}

func (e *encoder) keep(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *encoder) step(p Part) {
	e.WriteByte('{')
	if p.Step != Once {
		fmt.Fprintf(e, `"step":%d,`, p.Step)
	}
	e.WriteString(`"outputs":{`)
	for _, o := range p.Outputs {
		e.key(o.Name)
		fmt.Fprintf(e, `{"type":"%s","shape":%s`, o.DType(), o.Shape())
		if e.top.classAxis(o) >= 0 {
			e.key("top")
			e.classes(o.Name, o.Tensor)
		} else {
			e.key("values")
			e.values(o.Tensor)
		}
		e.WriteByte('}')
	}
	e.WriteString("}}\n")
}

func (e *encoder) row(p Part, i int, idField string) {
	hasID := p.IDs != nil && p.IDs[i] != nil
	e.WriteByte('{')
	if hasID {
		e.key(idField)
		e.keep(json.Compact(&e.Buffer, p.IDs[i]))
	}
	for _, o := range p.Outputs {
		if hasID && o.Name == idField {
			e.keep(errIDTaken(idField))
		}
		row, err := o.row(i)
		if err != nil {
			e.keep(err)
			return
		}
		e.key(o.Name)
		if e.top.classAxis(o) >= 0 {
			e.classes(o.Name, row)
		} else {
			e.values(row)
		}
	}
	e.WriteString("}\n")
}

func errIDTaken(field string) error {
	return fmt.Errorf("an output is named %q, as the id is: give the id another field, and name it with --id", field)
}

func (e *encoder) key(name string) {
	if e.Bytes()[e.Len()-1] != '{' {
		e.WriteByte(',')
	}
	e.text(name)
	e.WriteByte(':')
}

func (e *encoder) text(s string) {
	quoted, err := json.Marshal(s)
	e.keep(err)
	e.Write(quoted)
}

// nested writes arrays of the shape, and calls element for each one from first on.
func (e *encoder) nested(shape tensor.Shape, first int, element func(i int)) {
	if len(shape) == 0 {
		element(first)
		return
	}
	e.WriteByte('[')
	for i := range shape[0] {
		if i > 0 {
			e.WriteByte(',')
		}
		e.nested(shape[1:], first*shape[0]+i, element)
	}
	e.WriteByte(']')
}

func (e *encoder) classes(output string, t *tensor.Tensor) {
	ranked, shape, err := e.top.rank(output, t)
	if err != nil {
		e.keep(err)
		return
	}
	e.nested(shape, 0, func(line int) {
		e.nested(tensor.Shape{len(ranked[line])}, 0, func(i int) {
			c := ranked[line][i]
			fmt.Fprintf(e, `{"index":%d`, c.index)
			if c.label != nil {
				e.key("label")
				e.text(*c.label)
			}
			e.key("score")
			e.values(c.score)
			e.WriteByte('}')
		})
	})
}

// floatBits is the precision to print a float, or each part of a complex number, with.
func floatBits(dtype tensor.DType) int {
	if dtype == tensor.Float64 || dtype == tensor.Complex128 {
		return 64
	}
	return 32
}

func (e *encoder) values(t *tensor.Tensor) {
	bits := floatBits(t.DType())
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		each(e, t, e.text)
	case dtype == tensor.Bool:
		each(e, t, func(b bool) { e.WriteString(strconv.FormatBool(b)) })
	case dtype == tensor.Uint64:
		each(e, t, func(n uint64) { e.Write(strconv.AppendUint(e.AvailableBuffer(), n, 10)) })
	case dtype.IsInteger():
		each(e, t, func(n int64) { e.Write(strconv.AppendInt(e.AvailableBuffer(), n, 10)) })
	case dtype.IsComplex():
		each(e, t, func(z complex128) {
			e.nested(tensor.Shape{2}, 0, func(i int) { e.float([]float64{real(z), imag(z)}[i], bits) })
		})
	default:
		each(e, t, func(x float64) { e.float(x, bits) })
	}
}

func each[T tensor.Element](e *encoder, t *tensor.Tensor, write func(T)) {
	wide, err := t.Convert(tensor.DTypeOf[T]())
	if err != nil {
		e.keep(err)
		return
	}
	values := memory.As[T](wide)
	e.nested(t.Shape(), 0, func(i int) { write(values[i]) })
}

// float writes what JSON has no number for as a string that JavaScript's Number and Python's float both read.
func (e *encoder) float(x float64, bits int) {
	switch {
	case math.IsNaN(x):
		e.text("NaN")
	case math.IsInf(x, 1):
		e.text("Infinity")
	case math.IsInf(x, -1):
		e.text("-Infinity")
	default:
		e.Write(strconv.AppendFloat(e.AvailableBuffer(), x, 'g', -1, bits))
	}
}
