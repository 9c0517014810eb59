//go:build !purego

package kernels

// quantizeLanes is the number of elements that the routines take at a time.
const quantizeLanes = 8

func (q Quantizer) quantizeVector(dst []byte, src []float32) int {
	args, done := q.vectorArgs(dst, src, quantizeLanes)
	if done == 0 || active != neon {
		return 0
	}
	quantizeNEON(&args)
	return done
}

func (q Quantizer) dequantizeVector(dst []float32, src []byte) int {
	args, done := q.vectorArgs(src, dst, quantizeLanes)
	if done == 0 || active != neon {
		return 0
	}
	dequantizeNEON(&args)
	return done
}

//go:noescape
func quantizeNEON(*quantizeArgs)

//go:noescape
func dequantizeNEON(*quantizeArgs)
