package memory

import (
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/tensor"
)

// Convert is tensor.Copy, with vector kernels for the conversions that models make in bulk.
func Convert(dst, src *tensor.Tensor) error {
	switch to, from := dst.DType(), src.DType(); {
	case dst.Len() != src.Len():
		return tensor.Copy(dst, src)
	case to == tensor.Float32 && from == tensor.Float16:
		kernels.WidenHalves(As[float32](dst), As[uint16](src))
	case to == tensor.Float16 && from == tensor.Float32:
		kernels.NarrowToHalves(As[uint16](dst), As[float32](src))
	case to == tensor.Float32 && (from == tensor.Uint8 || from == tensor.Bool):
		kernels.WidenBytes(As[float32](dst), src.Bytes())
	default:
		return tensor.Copy(dst, src)
	}
	return nil
}
