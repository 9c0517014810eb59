package integer

import (
	"iter"
	"math"
)

// With VNNI, a depthwise convolution multiplies four taps of a channel at once, and finishes its sums in registers.
// It takes the channels in bands as wide as a register of bytes, whose sums fill four registers. Shuffles stay within
// 128 bits, so a register of sums has four channels of every sixteen.

// quad is the number of channels that stay together in a band.
const quad = 4

// bands yields the first channel and the width of each. The last may overlap the one before.
func bands(channels int) iter.Seq2[int, int] {
	return func(yield func(first, width int) bool) {
		for first, width := 0, 4*windowChannels; first < channels; first += width {
			for width > max(channels-first, windowChannels) {
				width /= 2
			}
			if !yield(min(first, channels-width), width) {
				return
			}
		}
	}
}

// quadsOf yields the first channel of each quad in a band, in the order of the sums.
func quadsOf(first, width int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start := first; start < first+windowChannels; start += quad {
			for channel := start; channel < first+width; channel += windowChannels {
				if !yield(channel) {
					return
				}
			}
		}
	}
}

// packQuads returns window.quads, or nil if a weight does not fit a signed byte.
func packQuads(weight func(tap, channel int) int32, taps, channels int) []byte {
	quads := alignedBytes(roundUp(taps, stepDepth) * roundUp(channels, windowChannels))[:0]
	for first, width := range bands(channels) {
		for tap := 0; tap < taps; tap += stepDepth {
			for channel := range quadsOf(first, width) {
				for i := range quad * stepDepth {
					w := weight(tap+i%stepDepth, channel+i/stepDepth)
					if w < math.MinInt8 || w > math.MaxInt8 {
						return nil
					}
					quads = append(quads, byte(w))
				}
			}
		}
	}
	return quads
}

// arrangeBandTerms returns window.bandTerms.
func (w *workspace) arrangeBandTerms(start []int32, scales []float32) []int32 {
	all := w.sums.sized(2 * roundUp(len(scales), windowChannels))
	rest := all
	for first, width := range bands(len(scales)) {
		for channel := range quadsOf(first, width) {
			*(*[quad]int32)(rest) = [quad]int32(start[channel:])
			for i, scale := range scales[channel:][:quad] {
				rest[width+i] = int32(math.Float32bits(scale))
			}
			rest = rest[quad:]
		}
		rest = rest[width:]
	}
	return all
}
