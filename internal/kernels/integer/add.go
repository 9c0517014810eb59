package integer

import "github.com/gerun/gerun/internal/kernels"

// Sum adds two quantised tensors, and quantises the result.
type Sum struct {
	A, B   kernels.Quantizer
	Levels Levels
}

// addition asks for a*aScale + b*bScale + shift, of bytes that are made unsigned, as far as whole registers go.
type addition struct {
	a, b, bytes           []byte
	aScale, bScale, shift float32
	aFlip, bFlip          int32
	rounding              rounding
}

// additionLanes is the number of bytes that an addition's routine takes at a time.
const additionLanes = 32

// Add sets dst, which may be a or b.
func (s *Sum) Add(dst, a, b []byte) {
	w := borrowWorkspace()
	defer w.release()
	v := &w.addition
	*v = addition{
		a: a[:len(dst)], b: b[:len(dst)], bytes: dst, aScale: s.A.Scale / s.Levels.Scale, bScale: s.B.Scale / s.Levels.Scale,
		aFlip: flip(s.A.Signed), bFlip: flip(s.B.Signed), rounding: s.Levels.rounding(),
	}
	v.shift = multiplyAdd(-s.A.Zero-v.aFlip, v.aScale, multiplyAdd(-s.B.Zero-v.bFlip, v.bScale, 0))
	active.add(v)
	v.add(len(dst)&^(additionLanes-1), len(dst))
}

func addGo(v *addition) { v.add(0, len(v.bytes)&^(additionLanes-1)) }

func (v *addition) add(first, end int) {
	for i := first; i < end; i++ {
		v.bytes[i] = v.rounding.of(multiplyAdd(int32(v.a[i])^v.aFlip, v.aScale, multiplyAdd(int32(v.b[i])^v.bFlip, v.bScale, v.shift)))
	}
}

// multiplyAdd does not round the product, as the fused instructions don't.
func multiplyAdd(level int32, scale, addend float32) float32 {
	return float32(float64(level)*float64(scale) + float64(addend))
}
