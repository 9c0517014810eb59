//go:build !purego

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
func (q Quantizer) vectorArgs(bytes []byte, floats []float32) (quantizeArgs, int) {
	lanes := channelsPerRegister()
	if lanes == 0 || len(bytes) < lanes {
		return quantizeArgs{}, 0
	}
	flip, zero := q.unsigned()
	return quantizeArgs{
		bytes: &bytes[0], floats: &floats[0], registers: len(bytes) / lanes,
		scale: q.Scale, low: float32(-zero), high: float32(math.MaxUint8 - zero), zero: zero, flip: flip,
	}, len(bytes) &^ (lanes - 1)
}

func (q Quantizer) quantizeVector(dst []byte, src []float32) int {
	args, done := q.vectorArgs(dst, src)
	if done > 0 && active == avx512 {
		quantizeAVX512(&args)
	} else if done > 0 {
		quantizeAVX2(&args)
	}
	return done
}

func (q Quantizer) dequantizeVector(dst []float32, src []byte) int {
	args, done := q.vectorArgs(src, dst)
	if done > 0 && active == avx512 {
		dequantizeAVX512(&args)
	} else if done > 0 {
		dequantizeAVX2(&args)
	}
	return done
}

//go:noescape
func quantizeAVX2(args *quantizeArgs)

//go:noescape
func quantizeAVX512(args *quantizeArgs)

//go:noescape
func dequantizeAVX2(args *quantizeArgs)

//go:noescape
func dequantizeAVX512(args *quantizeArgs)
