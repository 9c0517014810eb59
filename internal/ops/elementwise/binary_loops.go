package elementwise

import (
	"math"
	"math/cmplx"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The cost of 16 elements: in vector registers, in a plain loop, and through a call into package math.
const (
	vectorCost = 4
	loopCost   = 16
	mathCost   = 400
)

// binaryLoops holds one type's kernels: for the functions that are a kernels.Operator, for comparisons, and for the rest.
type binaryLoops struct{ operator, compare, rest patchKernel }

var binaryLoopsOf = [tensor.Opaque + 1]binaryLoops{
	tensor.Float32: {combineFloat32, comparePatch[float32], combineFloats[float32]},
	tensor.Float64: {combineNumbers[float64], comparePatch[float64], combineFloats[float64]},
	tensor.Int8:    integerLoops[int8](), tensor.Int16: integerLoops[int16](), tensor.Int32: integerLoops[int32](), tensor.Int64: integerLoops[int64](),
	tensor.Uint8: integerLoops[uint8](), tensor.Uint16: integerLoops[uint16](), tensor.Uint32: integerLoops[uint32](), tensor.Uint64: integerLoops[uint64](),
}

func integerLoops[T kit.Integer]() binaryLoops {
	return binaryLoops{combineNumbers[T], comparePatch[T], combineIntegers[T]}
}

// kernel returns the function's kernel for a type and its cost, or nil.
func (f BinaryFn) kernel(dtype tensor.DType) (patchKernel, int) {
	loops := &binaryLoopsOf[dtype]
	switch {
	case loops.operator == nil:
		return f.unorderedKernel(dtype), loopCost
	case binaryFns[f].operator != 0 && dtype == tensor.Float32:
		return loops.operator, vectorCost
	case binaryFns[f].operator != 0:
		return loops.operator, loopCost
	case f >= Equal && f <= GreaterEqual && dtype.Size() == 4 && dtype != tensor.Uint32:
		return loops.compare, vectorCost
	case f >= Equal && f <= GreaterEqual:
		return loops.compare, loopCost
	case dtype.IsFloat() && realBinaries[f] != nil:
		return loops.rest, mathCost
	case dtype.IsInteger() && (f >= Pow && f <= TruncateMod || f >= BitwiseAnd && f <= RightShift):
		return loops.rest, 4 * loopCost
	default:
		return nil, 0
	}
}

// unorderedKernel serves the types that are not real numbers.
func (f BinaryFn) unorderedKernel(dtype tensor.DType) patchKernel {
	equality := f == Equal || f == NotEqual
	switch {
	case dtype == tensor.Bool && (equality || f >= And):
		return combineBools
	case dtype == tensor.String && equality:
		return comparePatch[string]
	case dtype == tensor.String && f == Add:
		return joinStrings
	case dtype == tensor.Complex64 && (equality || complexBinaries[f] != nil):
		return combineComplex[complex64]
	case dtype == tensor.Complex128 && (equality || complexBinaries[f] != nil):
		return combineComplex[complex128]
	default:
		return nil
	}
}

// operand shows an input with elements of four bytes to the vector kernels.
func (s patchSource) operand(input *tensor.Tensor) kernels.Operand {
	return kernels.Operand{Data: kit.Raw[float32](input)[s.at:], RowStep: s.rowStep, Step: s.step}
}

func combineFloat32(j patchJob, p patch) {
	binaryFns[j.fn].operator.Combine(op.Values[float32](j.result)[p.at:p.end()], p.columns, p.in[0].operand(j.a), p.in[1].operand(j.b))
}

func combineNumbers[T kit.Number](j patchJob, p patch) {
	result, a, b := op.Values[T](j.result), op.Values[T](j.a), op.Values[T](j.b)
	for row := range p.rows {
		kernels.CombineRow(binaryFns[j.fn].operator, patchRow(&p, row, result), sourceRow(p.in[0], row, a), sourceRow(p.in[1], row, b), p.in[0].step, p.in[1].step)
	}
}

var comparisons = [binaryEnd]kernels.Comparison{
	Less: kernels.CmpLess, LessEqual: kernels.CmpLessEqual, Equal: kernels.CmpEqual, NotEqual: kernels.CmpNotEqual,
	Greater: kernels.CmpLess, GreaterEqual: kernels.CmpLessEqual, // with the operands swapped
}

func comparePatch[T kit.Number | string](j patchJob, p patch) {
	result, comparison := op.Values[bool](j.result), comparisons[j.fn]
	if j.fn == Greater || j.fn == GreaterEqual {
		j.a, j.b, p.in[0], p.in[1] = j.b, j.a, p.in[1], p.in[0]
	}
	if dtype := j.a.DType(); dtype == tensor.Float32 || dtype == tensor.Int32 {
		if dtype == tensor.Int32 {
			comparison += kernels.CmpIntLess - kernels.CmpLess
		}
		comparison.Compare(result[p.at:p.end()], p.columns, p.in[0].operand(j.a), p.in[1].operand(j.b))
		return
	}
	a, b := op.Values[T](j.a), op.Values[T](j.b)
	for row := range p.rows {
		kernels.CompareRow(comparison, patchRow(&p, row, result), sourceRow(p.in[0], row, a), sourceRow(p.in[1], row, b), p.in[0].step, p.in[1].step)
	}
}

// eachPair is the loop for functions whose own cost outweighs a call.
func eachPair[T, R tensor.Element](j *patchJob, p *patch, f func(a, b T) R) {
	result, left, right := op.Values[R](j.result), op.Values[T](j.a), op.Values[T](j.b)
	for row := range p.rows {
		dst, a, b := patchRow(p, row, result), sourceRow(p.in[0], row, left), sourceRow(p.in[1], row, right)
		for i := range dst {
			dst[i] = f(a[i*p.in[0].step], b[i*p.in[1].step])
		}
	}
}

// truthTables holds a logical function's result in bit 2*a+b.
var truthTables = [binaryEnd]uint8{And: 0b1000, Or: 0b1110, Xor: 0b0110, NotEqual: 0b0110, Equal: 0b1001}

func combineBools(j patchJob, p patch) {
	table, aStep, bStep := truthTables[j.fn], p.in[0].step, p.in[1].step
	for row := range p.rows {
		dst, a, b := patchRow(&p, row, j.result.Bytes()), sourceRow(p.in[0], row, j.a.Bytes()), sourceRow(p.in[1], row, j.b.Bytes())
		for i := range dst {
			dst[i] = table >> (2*a[i*aStep] + b[i*bStep]) & 1
		}
	}
}

func joinStrings(j patchJob, p patch) { eachPair(&j, &p, func(a, b string) string { return a + b }) }

func combineFloats[T kit.Float](j patchJob, p patch) {
	switch j.fn {
	case FloorDiv: // the quotient must be rounded to T first
		eachPair(&j, &p, func(a, b T) T { return T(math.Floor(float64(a / b))) })
	case TruncateDiv:
		eachPair(&j, &p, func(a, b T) T { return T(math.Trunc(float64(a / b))) })
	default:
		f := realBinaries[j.fn]
		if j.fn == Pow && j.result.DType() == tensor.Float32 {
			f = shortPow
		}
		eachPair(&j, &p, func(a, b T) T { return T(f(float64(a), float64(b))) })
	}
}

// shortPow is quicker than math.Pow, and loses only digits that float32 does not have.
func shortPow(a, b float64) float64 {
	if a > 0 && a != 1 && b != 0 {
		return math.Exp(b * math.Log(a))
	}
	return math.Pow(a, b)
}

var realBinaries = [binaryEnd]func(a, b float64) float64{
	Pow: math.Pow, Atan2: math.Atan2, TruncateMod: math.Mod,
	FloorMod:    func(a, b float64) float64 { return withSignOf(math.Mod(a, b), b) },
	FloorDiv:    func(a, b float64) float64 { return math.Floor(a / b) },
	TruncateDiv: func(a, b float64) float64 { return math.Trunc(a / b) },
	DivNoNan:    func(a, b float64) float64 { return unlessZero(b, a/b) },
	MulNoNan:    func(a, b float64) float64 { return unlessZero(b, a*b) },
	Xdivy:       func(a, b float64) float64 { return unlessZero(a, a/b) },
	Xlogy:       func(a, b float64) float64 { return unlessZero(a, a*math.Log(b)) },
	Xlog1py:     func(a, b float64) float64 { return unlessZero(a, a*math.Log1p(b)) },
}

func unlessZero[T float64 | complex128](guard, value T) T {
	if guard == 0 {
		return 0
	}
	return value
}

// withSignOf turns the remainder of a division that rounds toward zero into that of one which rounds down.
func withSignOf[T kit.Number](remainder, divisor T) T {
	if remainder != 0 && (remainder < 0) != (divisor < 0) {
		return remainder + divisor
	}
	return remainder
}

func combineIntegers[T kit.Integer](j patchJob, p patch) {
	eachPair(&j, &p, func(a, b T) T {
		switch j.fn {
		case FloorDiv:
			if remainder := a % b; withSignOf(remainder, b) != remainder {
				return a/b - 1
			}
			return a / b
		case FloorMod:
			return withSignOf(a%b, b)
		case TruncateDiv:
			return a / b
		case TruncateMod:
			return a % b
		case BitwiseAnd:
			return a & b
		case BitwiseOr:
			return a | b
		case BitwiseXor:
			return a ^ b
		case LeftShift:
			return a << uint64(b)
		case RightShift:
			return a >> uint64(b)
		default:
			return integerPow(a, b)
		}
	})
}

func integerPow[T kit.Integer](base, exponent T) T {
	if exponent < 0 {
		if base != 1 && base+1 != 0 {
			return 0
		}
		exponent &= 1
	}
	power := T(1)
	for ; exponent != 0; base, exponent = base*base, exponent>>1 {
		if exponent&1 != 0 {
			power *= base
		}
	}
	return power
}

func combineComplex[T complex64 | complex128](j patchJob, p patch) {
	if j.fn.givesBools() {
		eachPair(&j, &p, func(a, b T) bool { return (a == b) == (j.fn == Equal) })
		return
	}
	f := complexBinaries[j.fn]
	eachPair(&j, &p, func(a, b T) T { return T(f(complex128(a), complex128(b))) })
}

var complexBinaries = [binaryEnd]func(a, b complex128) complex128{
	Add:               func(a, b complex128) complex128 { return a + b },
	Sub:               func(a, b complex128) complex128 { return a - b },
	Mul:               func(a, b complex128) complex128 { return a * b },
	Div:               func(a, b complex128) complex128 { return a / b },
	SquaredDifference: func(a, b complex128) complex128 { return cmplx.Conj(a-b) * (a - b) },
	DivNoNan:          func(a, b complex128) complex128 { return unlessZero(b, a/b) },
	MulNoNan:          func(a, b complex128) complex128 { return unlessZero(b, a*b) },
	Xdivy:             func(a, b complex128) complex128 { return unlessZero(a, a/b) },
	Xlogy:             func(a, b complex128) complex128 { return unlessZero(a, a*cmplx.Log(b)) },
	Xlog1py:           func(a, b complex128) complex128 { return unlessZero(a, a*cmplx.Log(1+b)) },
	Pow: func(a, b complex128) complex128 {
		if cmplx.IsNaN(b) || math.IsNaN(real(b)) { // with a base of zero, cmplx.Pow may panic
			return cmplx.NaN()
		}
		return cmplx.Pow(a, b)
	},
}
