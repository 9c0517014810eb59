//go:build purego || !(amd64 || arm64)

package kernels

func (Quantizer) quantizeVector([]byte, []float32) int   { return 0 }
func (Quantizer) dequantizeVector([]float32, []byte) int { return 0 }
