package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

// dice makes the random sizes and operands of the product and convolution tests.
type dice struct {
	*rand.Rand
	t testing.TB
}

func newDice(t testing.TB) dice { return dice{seed.Rand(), t} }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) flip() bool { return d.IntN(2) == 0 }

func (d dice) operand(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*d.Float32() - 1
	}
	return guarded(d.t, values)
}

func (d dice) matrix(rows, columns int) Matrix {
	m := Matrix{Transposed: d.flip()}
	if m.Transposed {
		rows, columns = columns, rows
	}
	m.Stride = columns + d.IntN(2)*d.IntN(20)
	m.Data = d.operand(max((rows-1)*m.Stride+columns, 0))
	return m
}

func (d dice) epilogue(channels, size int) Epilogue {
	e := Epilogue{Activation: Activation{Kind: ActivationKind(d.IntN(int(ActGeluTanh) + 1)), Alpha: 0.2, Beta: 0.6}}
	e.Activation.Slopes = d.operand(channels)
	if d.flip() {
		e.Bias = d.operand(channels)
	}
	if d.flip() {
		e.Residual = d.operand(size)
	}
	return e
}

// wantAt applies the epilogue to one exact sum.
func (e *Epilogue) wantAt(sum float64, at, channel int) float64 {
	if e.Bias != nil {
		sum += float64(e.Bias[channel])
	}
	if e.Residual != nil {
		sum += float64(e.Residual[at])
	}
	return e.Activation.At(sum, channel)
}

type chunked interface {
	Split(threads int) int
	Run(chunk int)
}

// runEveryWay runs a kernel for one thread and, backwards, for several, and
// checks that out is the same to the bit.
func runEveryWay(t *testing.T, kernel chunked, out []float32) {
	t.Helper()
	before := slices.Clone(out)
	for chunk := range kernel.Split(1) {
		kernel.Run(chunk)
	}
	alone := slices.Clone(out)
	for _, threads := range []int{2, 5} {
		copy(out, before)
		for chunk := kernel.Split(threads) - 1; chunk >= 0; chunk-- {
			kernel.Run(chunk)
		}
		if !slices.Equal(out, alone) {
			t.Fatalf("%d threads give a different result from one", threads)
		}
	}
}

// checkSums allows each result the rounding error of a sum of depth terms below 1.
func checkSums(t *testing.T, about string, got []float32, want []float64, depth int) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= 1e-6+2e-7*float64(depth)) {
			t.Fatalf("%s: element %d is %v, want %v", about, i, got[i], want[i])
		}
	}
}

func widened(xs []float32) []float64 {
	wide := make([]float64, len(xs))
	for i, x := range xs {
		wide[i] = float64(x)
	}
	return wide
}

func TestProductMatchesItsDefinition(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 300 {
			m := Product{Rows: d.between(1, 20), Depth: d.between(0, 20), Columns: d.between(1, 140)}
			switch trial % 30 {
			case 0:
				m.Depth = d.between(maxDepth, 3*maxDepth)
			case 1:
				m.Rows = d.between(200, 900)
			case 2, 3:
				m.Rows, m.Depth, m.Columns = 1+d.IntN(3)/2*d.IntN(3), d.between(1, 700), d.between(200, 600)
			case 4, 5, 6, 7, 8, 9:
				m.Rows = 1
			}
			m.A, m.B = d.matrix(m.Rows, m.Depth), d.matrix(m.Depth, m.Columns)
			m.CStride, m.Backward = m.Columns+d.IntN(3), d.flip()
			m.C = d.operand((m.Rows-1)*m.CStride + m.Columns)
			m.Epilogue = d.epilogue(m.Columns, len(m.C))
			if m.Residual != nil && d.flip() {
				m.Residual = m.C
			}
			if d.flip() {
				m.PackedB = Pack(m.B, m.Depth, m.Columns)
				m.PackedB.data = guarded(t, m.PackedB.data)
			}
			want := widened(m.C)
			for i := range m.Rows {
				for j := range m.Columns {
					sum := 0.0
					for k := range m.Depth {
						sum += float64(m.A.from(i, k).Data[0]) * float64(m.B.from(k, j).Data[0])
					}
					want[i*m.CStride+j] = m.wantAt(sum, i*m.CStride+j, j)
				}
			}
			runEveryWay(t, &m, m.C)
			checkSums(t, fmt.Sprintf("%dx%dx%d, activation %d", m.Rows, m.Depth, m.Columns, m.Activation.Kind), m.C, want, m.Depth)
		}
	})
}

func TestPanelMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		lanes, vectors := tileShape()
		for range 600 {
			p := panel{rows: d.between(1, 19), columns: d.between(1, lanes*vectors), depthwise: d.flip(), run: 1}
			p.bStride, p.cStride = wholeVectors(p.columns), p.columns
			reach := p.bStride
			if !p.depthwise {
				p.run = d.between(1, 9)
				reach = p.run
			}
			p.taps = []int{0, 3, 40}[:d.between(1, 3)]
			for row := range p.rows {
				p.rowOffsets = append(p.rowOffsets, 5*row+d.IntN(5))
			}
			p.rowOffsets, p.taps = guarded(t, p.rowOffsets), guarded(t, p.taps)
			p.a = d.operand(p.rowOffsets[p.rows-1] + p.taps[len(p.taps)-1] + reach)
			p.b = d.operand(len(p.taps) * p.run * p.bStride)
			e := d.epilogue(p.columns, p.rows*p.columns)
			p.setOutput(d.operand(p.rows*p.columns), 0, 0, &e)
			p.computeGo()
			want := widened(p.c)
			clear(p.c)
			p.compute()
			checkSums(t, fmt.Sprintf("%d rows of %d, depthwise %v", p.rows, p.columns, p.depthwise), p.c, want, len(p.taps)*p.run)
		}
	})
}

func TestFusedActivationsKeepNaN(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		for kind := range ActGeluTanh + 1 {
			m := Product{Rows: 1, Depth: 1, Columns: 1, C: []float32{0}, CStride: 1}
			m.A, m.B = Matrix{Data: []float32{float32(math.NaN())}, Stride: 1}, Matrix{Data: []float32{1}, Stride: 1}
			m.Activation = Activation{Kind: kind, Alpha: 0.2, Beta: 0.6, Slopes: []float32{0.1}}
			m.RunAll()
			if !math.IsNaN(float64(m.C[0])) {
				t.Errorf("activation %d made %v of NaN", kind, m.C[0])
			}
		}
	})
}

func TestProductRefusesAShortOperand(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		defer func() {
			if recover() == nil {
				t.Error("the product ran past the end of A")
			}
		}()
		d := newDice(t)
		m := Product{Rows: 4, Depth: 4, Columns: 16, C: d.operand(64), CStride: 16}
		m.A, m.B = Matrix{Data: d.operand(15), Stride: 4}, Matrix{Data: d.operand(64), Stride: 16}
		m.RunAll()
	})
}
