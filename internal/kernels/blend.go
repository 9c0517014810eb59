package kernels

import "math"

// Blend makes each of a row of output pixels a weighted sum of a few input pixels, its taps.
// A tap of weight zero is not read. The source and the destination must not overlap.
type Blend struct {
	outputs, taps int
	indices       []int32   // [tap][output]
	weights       []float32 // likewise
	inputs        int       // more than any index
}

// NewBlend keeps its tables in the given memory, of outputs*taps elements each. At first every weight is zero.
func NewBlend(outputs, taps int, indices []int32, weights []float32) Blend {
	b := Blend{outputs: outputs, taps: taps, indices: indices[:outputs*taps], weights: weights[:outputs*taps], inputs: 1}
	clear(b.indices)
	clear(b.weights)
	return b
}

// Taps is the number of taps of each output.
func (b *Blend) Taps() int { return b.taps }

// Set says which input pixel a tap reads, and with what weight.
func (b *Blend) Set(output, tap, input int, weight float32) {
	if input < 0 || input >= math.MaxInt32 {
		panic("kernels: a tap is out of range")
	}
	b.indices[tap*b.outputs+output], b.weights[tap*b.outputs+output] = int32(input), weight
	b.inputs = max(b.inputs, input+1)
}

// At returns what Set was given.
func (b *Blend) At(output, tap int) (input int, weight float32) {
	return int(b.indices[tap*b.outputs+output]), b.weights[tap*b.outputs+output]
}

// Apply computes outputs lo to hi of the row at dst.
func (b *Blend) Apply(dst, src []float32, channels, lo, hi int) {
	dst, src = dst[lo*channels:hi*channels:len(dst)], src[:b.inputs*channels:len(src)]
	if len(dst) == 0 {
		return
	}
	_ = b.indices[(b.taps-1)*b.outputs+hi-1]
	if b.applyVector(dst, src, channels, lo, hi) {
		return
	}
	clear(dst)
	for output := lo; output < hi; output++ {
		totals := dst[(output-lo)*channels:][:channels]
		for tap := range b.taps {
			input, weight := b.At(output, tap)
			if weight == 0 {
				continue
			}
			for i, v := range src[input*channels:][:channels] {
				totals[i] += weight * v
			}
		}
	}
}

// Bilinear computes a whole row from the rows at src[top:] and src[bottom:], a fraction down of the way between them.
// It takes two taps whose weights add up to one, and keeps an area of one colour exactly that colour.
func (b *Blend) Bilinear(dst, src []float32, channels, top, bottom int, down float32) {
	dst = dst[: b.outputs*channels : len(dst)]
	if len(dst) == 0 {
		return
	}
	_, _, _ = b.indices[2*b.outputs-1], src[top:][b.inputs*channels-1], src[bottom:][b.inputs*channels-1]
	if b.bilinearVector(dst, src[top:], channels, bottom-top, down) {
		return
	}
	for output := range b.outputs {
		left, _ := b.At(output, 0)
		right, across := b.At(output, 1)
		for i := range channels {
			l, r := left*channels+i, right*channels+i
			upper := src[top+l] + (src[top+r]-src[top+l])*across
			lower := src[bottom+l] + (src[bottom+r]-src[bottom+l])*across
			dst[output*channels+i] = upper + (lower-upper)*down
		}
	}
}
