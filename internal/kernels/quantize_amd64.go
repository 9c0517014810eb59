//go:build !purego

package kernels

func (q Quantizer) quantizeVector(dst []byte, src []float32) int {
	args, done := q.vectorArgs(dst, src, channelsPerRegister())
	if done > 0 && active == avx512 {
		quantizeAVX512(&args)
	} else if done > 0 {
		quantizeAVX2(&args)
	}
	return done
}

func (q Quantizer) dequantizeVector(dst []float32, src []byte) int {
	args, done := q.vectorArgs(src, dst, channelsPerRegister())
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
