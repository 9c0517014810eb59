package linear

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ConstantWeights returns the elements of a constant that the float32 kernels can pack, or nil.
func ConstantWeights(d graph.Desc) []float32 {
	switch {
	case d.Value == nil || d.Value.Len() == 0:
		return nil
	case d.DType == tensor.Float32:
		return op.Values[float32](d.Value)
	case kit.IsHalfWidth(d.DType):
		return op.Values[float32](op.Must(d.Value.Convert(tensor.Float32)))
	default:
		return nil
	}
}

// packedSize is the most floats that weights take once their rows, of that many columns, are padded to whole vectors.
// It is the same on every machine, so that all refuse the same models.
func packedSize(weights, columns int) int {
	const widestVector = 16
	return weights / max(columns, 1) * ((columns + widestVector - 1) / widestVector * widestVector)
}

// WorthKeepingPacked is false for large weights that would be mostly padding. Prepare knows no limits, so it leaves those to the run.
func WorthKeepingPacked(weights, columns int) bool {
	const alwaysAllowed, mostGrowth = 1 << 24, 2
	return packedSize(weights, columns) <= max(alwaysAllowed, mostGrowth*weights)
}

// CheckPacking ends the running kernel if weights that it is about to pack would grow past the limit.
func CheckPacking(c *op.Call, weights, columns int) {
	if !WorthKeepingPacked(weights, columns) {
		kit.CheckScratch(c, "the packed weights", packedSize(weights, columns), tensor.Float32.Size())
	}
}
