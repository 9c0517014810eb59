package signal

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sync"

	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"gonum.org/v1/gonum/dsp/fourier"
)

// fourierPlan transforms lines of one length, on one goroutine at a time. No transform divides by the length.
type fourierPlan struct {
	line   []complex128 // transformed in place
	reals  []float64
	real   *fourier.FFT // nil unless gonum does the whole line
	method fourierMethod
	poller kit.Poller
}

// fourierPlans keeps plans between runs, in a pool for each power of two, so that a model's lengths seldom evict each other.
var fourierPlans [bits.UintSize + 1]sync.Pool

// A fourierMethod transforms lines of one length in place.
type fourierMethod interface {
	transform(p *kit.Poller, line []complex128)
}

// checkFourierLength ends the running kernel if a plan for that length might take more than one tensor may.
func checkFourierLength(c *op.Call, n int) {
	const mostBytesEach = 512
	kit.CheckScratch(c, "the tables for a transform of that length", n, mostBytesEach)
}

func takeFourierPlan(run kit.Poller, n int) *fourierPlan {
	p, ok := fourierPlans[bits.Len(uint(n))].Get().(*fourierPlan)
	if !ok || len(p.line) != n {
		p = &fourierPlan{line: make([]complex128, n), poller: run}
		p.method = newFourierMethod(&p.poller, n)
		if _, direct := p.method.(directTransform); direct && n > 1 {
			p.reals, p.real = make([]float64, n), fourier.NewFFT(n)
		}
	}
	p.poller = run
	return p
}

func newFourierMethod(p *kit.Poller, n int) fourierMethod {
	const longestDirect = 1 << 16 // gonum cannot be cancelled
	switch {
	case hasLargeFactor(n):
		return newChirpTransform(p, n)
	case n > longestDirect:
		return newGridTransform(n)
	default:
		return directTransform{fourier.NewCmplxFFT(n)}
	}
}

func (p *fourierPlan) release() {
	p.poller = kit.Poller{}
	fourierPlans[bits.Len(uint(len(p.line)))].Put(p)
}

func (p *fourierPlan) forward() { p.method.transform(&p.poller, p.line) }

func (p *fourierPlan) inverse() {
	p.forward()
	slices.Reverse(p.line[1:])
}

// forwardReal is forward for a real line. It computes only the first half of the result, and the middle.
func (p *fourierPlan) forwardReal() {
	if p.real == nil {
		p.forward()
		return
	}
	for i, v := range p.line {
		p.reals[i] = real(v)
	}
	p.real.Coefficients(p.line[:len(p.line)/2+1], p.reals)
}

// hasLargeFactor reports whether gonum, whose time grows with the largest prime factor of n, would be slow.
func hasLargeFactor(n int) bool {
	for factor := 2; factor < 100; factor++ {
		for n%factor == 0 {
			n /= factor
		}
	}
	return n > 1
}

type directTransform struct{ *fourier.CmplxFFT }

func (t directTransform) transform(p *kit.Poller, line []complex128) {
	t.Coefficients(line, line)
	p.Spend(kit.FormulaCost * len(line))
}

// gridTransform is one step of Cooley and Tukey's: it sees a long line as a matrix, and transforms its columns and then its rows.
type gridTransform struct {
	down, across directTransform
	column, work []complex128
}

// newGridTransform takes a length whose factors are all small.
func newGridTransform(n int) *gridTransform {
	rows := int(math.Sqrt(float64(n)))
	for n%rows != 0 {
		rows--
	}
	return &gridTransform{
		down: directTransform{fourier.NewCmplxFFT(rows)}, across: directTransform{fourier.NewCmplxFFT(n / rows)},
		column: make([]complex128, rows), work: make([]complex128, n),
	}
}

func (t *gridTransform) transform(p *kit.Poller, line []complex128) {
	rows, columns := len(t.column), len(line)/len(t.column)
	for j := range columns {
		for i := range t.column {
			t.column[i] = line[i*columns+j]
		}
		t.down.transform(p, t.column)
		for i, v := range t.column {
			t.work[i*columns+j] = v * cmplx.Rect(1, -2*math.Pi*float64(i*j)/float64(len(line)))
		}
	}
	for i := range rows {
		row := t.work[i*columns:][:columns]
		t.across.transform(p, row)
		for j, v := range row {
			line[j*rows+i] = v
		}
	}
}

// chirpTransform is Bluestein's algorithm: a transform of any length as a convolution whose length is a power of two.
type chirpTransform struct {
	chirp, filter, work []complex128
	padded              fourierMethod
}

func newChirpTransform(p *kit.Poller, n int) *chirpTransform {
	size := 1 << bits.Len(uint(2*n-2))
	t := &chirpTransform{
		chirp: make([]complex128, n), filter: make([]complex128, size), work: make([]complex128, size),
		padded: newFourierMethod(p, size),
	}
	for k := range t.chirp {
		p.Spend(kit.FormulaCost)
		t.chirp[k] = cmplx.Rect(1, -math.Pi*float64(int64(k)*int64(k)%int64(2*n))/float64(n))
		t.filter[k] = cmplx.Conj(t.chirp[k]) / complex(float64(size), 0)
		t.filter[(size-k)%size] = t.filter[k]
	}
	t.padded.transform(p, t.filter)
	return t
}

func (t *chirpTransform) transform(p *kit.Poller, line []complex128) {
	clear(t.work)
	for k, v := range line {
		t.work[k] = v * t.chirp[k]
	}
	t.padded.transform(p, t.work)
	for k, v := range t.filter {
		t.work[k] = cmplx.Conj(t.work[k] * v)
	}
	t.padded.transform(p, t.work) // between two conjugations, this is the inverse
	for k := range line {
		line[k] = cmplx.Conj(t.work[k]) * t.chirp[k]
	}
}
