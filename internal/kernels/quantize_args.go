//go:build !purego && (amd64 || arm64)

package kernels

import "math"

// quantizeArgs is a run of whole registers.
type quantizeArgs struct {
	bytes            *byte
	floats           *float32
	registers        int
	scale, low, high float32
	zero, flip       int32
}

// vectorArgs describes the first elements, and says how many those are.
func (q Quantizer) vectorArgs(bytes []byte, floats []float32, lanes int) (quantizeArgs, int) {
	if lanes == 0 || len(bytes) < lanes {
		return quantizeArgs{}, 0
	}
	flip, zero := q.unsigned()
	return quantizeArgs{
		bytes: &bytes[0], floats: &floats[0], registers: len(bytes) / lanes,
		scale: q.Scale, low: float32(-zero), high: float32(math.MaxUint8 - zero), zero: zero, flip: flip,
	}, len(bytes) &^ (lanes - 1)
}
