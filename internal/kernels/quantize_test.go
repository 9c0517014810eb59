package kernels

import (
	"math"
	"slices"
	"testing"
)

func TestQuantizer(t *testing.T) {
	const repeats = 5 // enough for whole registers and a tail
	floats := slices.Repeat([]float32{1, 3, -5, 1e30, -1e30, float32(math.NaN()), 6.2}, repeats)
	for _, c := range []struct {
		Quantizer
		bytes []byte
		back  []float32
	}{
		{Quantizer{Scale: 2, Zero: 3}, []byte{3, 5, 1, 255, 0, 0, 6}, []float32{0, 4, -4, 504, -6, -6, 6}},
		{Quantizer{Scale: 2, Zero: -1, Signed: true}, []byte{0xff, 1, 0xfd, 127, 0x80, 0x80, 2}, []float32{0, 4, -4, 256, -254, -254, 6}},
	} {
		forEachISA(t, func(t *testing.T) {
			bytes, back := make([]byte, len(floats)), make([]float32, len(floats))
			c.Quantize(bytes, floats)
			c.Dequantize(back, bytes)
			if !slices.Equal(bytes, slices.Repeat(c.bytes, repeats)) || !slices.Equal(back, slices.Repeat(c.back, repeats)) {
				t.Errorf("%+v gave %v, and back %v", c.Quantizer, bytes, back)
			}
		})
	}
}

func TestQuantizerMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for range 200 {
			q, n := Quantizer{Scale: 0.05 + d.Float32(), Zero: int32(d.IntN(128)), Signed: d.flip()}, d.between(1, 200)
			floats, bytes, back := pixelValues(t, d.Rand, n), guarded(t, make([]byte, n)), d.operand(n)
			q.Quantize(bytes, floats)
			q.Dequantize(back, bytes)
			for i := range n { // one element is less than a register, so Go does it
				wantByte, wantBack := []byte{0}, []float32{0}
				q.Quantize(wantByte, floats[i:i+1])
				q.Dequantize(wantBack, wantByte)
				if bytes[i] != wantByte[0] || back[i] != wantBack[0] {
					t.Fatalf("%+v turned %v into %d and %v, want %d and %v", q, floats[i], bytes[i], back[i], wantByte[0], wantBack[0])
				}
			}
		}
	})
}
