//go:build !purego

package kernels

func transformInputVector(tile int, dst, src *pixelGrid, channels int) bool {
	switch {
	case active == avx512 && tile == 4:
		winograd4InputAVX512(dst, src, channels)
	case active == avx512:
		winograd2InputAVX512(dst, src, channels)
	case active == avx2 && tile == 4:
		winograd4InputAVX2(dst, src, channels)
	case active == avx2:
		winograd2InputAVX2(dst, src, channels)
	default:
		return false
	}
	return true
}

func transformOutputVector(tile int, dst, src *pixelGrid, bias []float32) bool {
	switch {
	case active == avx512 && tile == 4:
		winograd4OutputAVX512(dst, src, len(bias), &bias[0])
	case active == avx512:
		winograd2OutputAVX512(dst, src, len(bias), &bias[0])
	case active == avx2 && tile == 4:
		winograd4OutputAVX2(dst, src, len(bias), &bias[0])
	case active == avx2:
		winograd2OutputAVX2(dst, src, len(bias), &bias[0])
	default:
		return false
	}
	return true
}

//go:noescape
func winograd4InputAVX512(dst, src *pixelGrid, channels int)

//go:noescape
func winograd2InputAVX512(dst, src *pixelGrid, channels int)

//go:noescape
func winograd4InputAVX2(dst, src *pixelGrid, channels int)

//go:noescape
func winograd2InputAVX2(dst, src *pixelGrid, channels int)

//go:noescape
func winograd4OutputAVX512(dst, src *pixelGrid, channels int, bias *float32)

//go:noescape
func winograd2OutputAVX512(dst, src *pixelGrid, channels int, bias *float32)

//go:noescape
func winograd4OutputAVX2(dst, src *pixelGrid, channels int, bias *float32)

//go:noescape
func winograd2OutputAVX2(dst, src *pixelGrid, channels int, bias *float32)
