package ops

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

// fourierPlan transforms lines of one length, on one goroutine at a time. No transform divides by the length.
type fourierPlan struct {
	line    []complex128 // transformed in place
	reals   []float64
	complex *fourier.CmplxFFT
	real    *fourier.FFT
	chirp   *chirpTransform
}

// fourierPlans keeps plans between runs, in a pool for each power of two, so that a model's lengths seldom evict each other.
var fourierPlans [bits.UintSize + 1]sync.Pool

// fourierPlanBytes is about the most that a plan takes for each element of its line.
const fourierPlanBytes = 512

func takeFourierPlan(n int) *fourierPlan {
	if p, ok := fourierPlans[bits.Len(uint(n))].Get().(*fourierPlan); ok && len(p.line) == n {
		return p
	}
	p := &fourierPlan{line: make([]complex128, n)}
	if hasLargeFactor(n) {
		p.chirp = newChirpTransform(n)
	} else {
		p.reals, p.complex, p.real = make([]float64, n), fourier.NewCmplxFFT(n), fourier.NewFFT(n)
	}
	return p
}

func (p *fourierPlan) release() { fourierPlans[bits.Len(uint(len(p.line)))].Put(p) }

func (p *fourierPlan) forward() {
	if p.chirp != nil {
		p.chirp.transform(p.line)
	} else {
		p.complex.Coefficients(p.line, p.line)
	}
}

func (p *fourierPlan) inverse() {
	p.forward()
	slices.Reverse(p.line[1:])
}

// forwardReal is forward for a real line. It computes only the first half of the result, and the middle.
func (p *fourierPlan) forwardReal() {
	if p.chirp != nil || len(p.line) == 1 {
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

// chirpTransform is Bluestein's algorithm: a transform of any length as a convolution whose length is a power of two.
type chirpTransform struct {
	chirp, filter, work []complex128
	padded              *fourier.CmplxFFT
}

func newChirpTransform(n int) *chirpTransform {
	size := 1 << bits.Len(uint(2*n-2))
	t := &chirpTransform{
		chirp: make([]complex128, n), filter: make([]complex128, size), work: make([]complex128, size),
		padded: fourier.NewCmplxFFT(size),
	}
	for k := range t.chirp {
		t.chirp[k] = cmplx.Rect(1, -math.Pi*float64(int64(k)*int64(k)%int64(2*n))/float64(n))
		t.filter[k] = cmplx.Conj(t.chirp[k]) / complex(float64(size), 0)
		t.filter[(size-k)%size] = t.filter[k]
	}
	t.padded.Coefficients(t.filter, t.filter)
	return t
}

func (t *chirpTransform) transform(line []complex128) {
	clear(t.work)
	for k, v := range line {
		t.work[k] = v * t.chirp[k]
	}
	t.padded.Coefficients(t.work, t.work)
	for k, v := range t.filter {
		t.work[k] *= v
	}
	t.padded.Sequence(t.work, t.work)
	for k := range line {
		line[k] = t.work[k] * t.chirp[k]
	}
}
