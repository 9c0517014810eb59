package signal

import (
	"errors"
	"fmt"
	"math/cmplx"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// FFT is the discrete Fourier transform along an axis. Inputs: x, axis, and optionally the length of the
// signal, to which x is cut or padded with zeros.
type FFT struct {
	Inverse bool
	// Half keeps a spectrum's first length/2+1 bins, from which a real signal's others follow.
	// The inverse takes such a spectrum, and gives a real signal.
	Half bool
	// Pairs is for formats without complex types: the last axis holds the real part and, if it is 2 long, the imaginary one.
	Pairs bool
}

func (FFT) Spec() graph.Spec {
	return graph.Spec{Name: "FFT", Inputs: 2, Optional: 1, Outputs: 1, Widen: true}
}

func (o FFT) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	y := x.As(o.resultType(x.DType))
	y.Shape = slices.Repeat(tensor.Shape{-1}, len(x.Shape))
	if axes, _ := kit.KnownInts(in[1]); len(axes) == 1 {
		if axis, ok := kit.KnownAxis(axes[0], x.Rank()); ok {
			copy(y.Shape, x.Shape)
			n := o.defaultLength(x.Shape[axis])
			if kit.IsGiven(in, 2) {
				lengths, _ := kit.KnownInts(in[2])
				n = append(lengths, -1)[0]
			}
			y.Shape[axis] = -1
			if n > 0 {
				y.Shape[axis] = o.resultLength(n)
			}
		}
	}
	if o.Pairs && y.Rank() > 0 {
		y.Shape[y.Rank()-1] = o.resultParts()
	}
	return kit.One(y)
}

func (FFT) Cost(_, out []graph.Desc) float64 { return 50 * op.Elements(out[0]) }

func (o FFT) Run(c *op.Call) error {
	x := c.In(0)
	axis := kit.AxisOf(kit.IntOf(c.In(1)), x.Rank())
	shape, parts := slices.Clone(x.Shape()), 1
	if last := x.Rank() - 1; o.Pairs {
		parts, shape = shape[last], shape[:last]
		if axis == last || parts < 1 || parts > 2 || x.DType().IsComplex() {
			return errors.New("want a last axis of 1 or 2 real numbers, after the axis to transform")
		}
	} else if x.DType().IsComplex() {
		parts = 2
	}
	lines := fourierLines{FFT: o, parts: parts, n: o.defaultLength(shape[axis])}
	lines.outer, lines.length, lines.inner = kit.SplitAtAxis(shape, axis)
	if c.In(2) != nil {
		lines.n = kit.IntOf(c.In(2))
	}
	if lines.n < 0 {
		return fmt.Errorf("cannot transform a signal of length %d", lines.n)
	}
	kernel := transformLinesFor(elementwise.PartTypeOf(x.DType()))
	shape[axis] = o.resultLength(lines.n)
	if o.Pairs {
		shape = append(shape, o.resultParts())
	}
	if y := c.Output(0, o.resultType(x.DType()), shape...); y.Len() > 0 {
		checkFourierLength(c, lines.n)
		kernel(c, lines, y, x)
	}
	return nil
}

func (o FFT) givesReal() bool { return o.Inverse && o.Half }

func (o FFT) defaultLength(given int) int {
	if o.givesReal() {
		return 2 * (given - 1)
	}
	return given
}

func (o FFT) resultLength(n int) int {
	if o.Half && !o.Inverse && n > 0 {
		return n/2 + 1
	}
	return n
}

func (o FFT) resultParts() int {
	if o.givesReal() {
		return 1
	}
	return 2
}

func (o FFT) resultType(given tensor.DType) tensor.DType {
	if o.Pairs || o.givesReal() {
		return elementwise.PartTypeOf(given)
	}
	return elementwise.ComplexTypeOf(given)
}

// fourierLines is an input [outer, length, inner, parts], to be transformed as signals of length n.
type fourierLines struct {
	FFT
	outer, length, inner, parts, n int
}

func (l fourierLines) transform(p *fourierPlan) {
	if l.givesReal() {
		for k := l.n/2 + 1; k < l.n; k++ {
			p.line[k] = cmplx.Conj(p.line[l.n-k])
		}
	}
	switch {
	case l.Inverse:
		p.inverse()
	case l.Half && l.parts == 1:
		p.forwardReal()
	default:
		p.forward()
	}
}

var transformLinesFor = kit.ByFloatType(transformLines[float32], transformLines[float64])

func transformLines[T kit.Float](c *op.Call, l fourierLines, y, x *tensor.Tensor) {
	dst, src, kept, parts, scale := elementwise.PartsOf[T](y), elementwise.PartsOf[T](x), l.resultLength(l.n), l.resultParts(), 1.0
	if l.Inverse {
		scale /= float64(l.n)
	}
	run := kit.NewPoller(c)
	c.Parallel(l.outer*l.inner, 20*l.n, func(lo, hi int) {
		p := takeFourierPlan(run, l.n)
		defer p.release()
		for line := lo; line < hi; line++ {
			outer, inner := line/l.inner, line%l.inner
			clear(p.line)
			for k := range min(l.length, l.n) {
				at := ((outer*l.length+k)*l.inner + inner) * l.parts
				p.line[k] = complex(float64(src[at]), 0)
				if l.parts == 2 {
					p.line[k] = complex(float64(src[at]), float64(src[at+1]))
				}
			}
			l.transform(p)
			for k, v := range p.line[:kept] {
				at := ((outer*kept+k)*l.inner + inner) * parts
				dst[at] = T(real(v) * scale)
				if parts == 2 {
					dst[at+1] = T(imag(v) * scale)
				}
			}
		}
	})
}
