package elementwise

import (
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// runOnScalars is the short way for a loop's counters and conditions. It reports whether it applied.
func (f BinaryFn) runOnScalars(c *op.Call, a, b *tensor.Tensor) bool {
	if a.Rank() != 0 || b.Rank() != 0 || a.DType() != b.DType() {
		return false
	}
	switch a.DType() {
	case tensor.Int32:
		return combineScalars[int32](c, f, a, b) || divideScalars[int32](c, f, a, b)
	case tensor.Int64:
		return combineScalars[int64](c, f, a, b) || divideScalars[int64](c, f, a, b)
	case tensor.Float32:
		return combineScalars[float32](c, f, a, b)
	case tensor.Bool:
		return truthTables[f] != 0 && setScalar(c, tensor.Bool, truthTables[f]>>(2*a.Bytes()[0]+b.Bytes()[0])&1)
	default:
		return false
	}
}

func combineScalars[T int32 | int64 | float32](c *op.Call, f BinaryFn, left, right *tensor.Tensor) bool {
	switch a, b := *memory.First[T](left), *memory.First[T](right); f {
	case Add:
		return setScalar(c, left.DType(), a+b)
	case Sub:
		return setScalar(c, left.DType(), a-b)
	case Mul:
		return setScalar(c, left.DType(), a*b)
	case Equal, NotEqual:
		return setScalar(c, tensor.Bool, (a == b) == (f == Equal))
	case Less:
		return setScalar(c, tensor.Bool, a < b)
	case LessEqual:
		return setScalar(c, tensor.Bool, a <= b)
	case Greater:
		return setScalar(c, tensor.Bool, a > b)
	case GreaterEqual:
		return setScalar(c, tensor.Bool, a >= b)
	default:
		return false
	}
}

// divideScalars takes the divisions on which every way of rounding agrees.
func divideScalars[T int32 | int64](c *op.Call, f BinaryFn, left, right *tensor.Tensor) bool {
	switch a, b := *memory.First[T](left), *memory.First[T](right); {
	case a < 0 || b <= 0:
		return false
	case f == Div || f == FloorDiv || f == TruncateDiv:
		return setScalar(c, left.DType(), a/b)
	case f == FloorMod || f == TruncateMod:
		return setScalar(c, left.DType(), a%b)
	default:
		return false
	}
}

func setScalar[T int32 | int64 | float32 | uint8 | bool](c *op.Call, dtype tensor.DType, value T) bool {
	*memory.First[T](c.OutputOver(0, dtype, nil, 0, 1)) = value
	return true
}
