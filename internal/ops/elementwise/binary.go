package elementwise

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BinaryFn is a function of two elements, a and b, of one type.
type BinaryFn uint8

// The functions of two elements. Integers wrap around, and dividing them by zero is an error.
const (
	Add BinaryFn = iota + 1 // also joins strings
	Sub
	Mul
	Div     // integers round toward zero
	Maximum // NaN if either is, as is Minimum
	Minimum
	SquaredDifference
	PRelu // a*b where a < 0, else a

	Pow        // b may be of another type; a fractional result in integers is cut toward zero
	NaturalPow // Pow of integers, for which a negative b is an error
	FloorDiv
	FloorMod // has the sign of b
	TruncateDiv
	TruncateMod // has the sign of a
	Atan2
	DivNoNan // 0 where b is 0, as is MulNoNan
	MulNoNan
	Xdivy // 0 where a is 0, as are Xlogy and Xlog1py
	Xlogy
	Xlog1py

	BitwiseAnd
	BitwiseOr
	BitwiseXor
	LeftShift // by too many places, or a negative number, shifts everything out
	RightShift

	Equal // this and all below give bools
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	And
	Or
	Xor
	binaryEnd
)

var binaryFns = [binaryEnd]struct {
	name     string
	operator kernels.Operator
}{
	Add: {"Add", kernels.OpAdd}, Sub: {"Sub", kernels.OpSub}, Mul: {"Mul", kernels.OpMul}, Div: {"Div", kernels.OpDiv},
	Maximum: {"Maximum", kernels.OpMax}, Minimum: {"Minimum", kernels.OpMin},
	SquaredDifference: {"SquaredDifference", kernels.OpSquaredDifference}, PRelu: {"PRelu", kernels.OpPRelu},

	Pow: {name: "Pow"}, NaturalPow: {name: "NaturalPow"}, FloorDiv: {name: "FloorDiv"}, FloorMod: {name: "FloorMod"},
	TruncateDiv: {name: "TruncateDiv"}, TruncateMod: {name: "TruncateMod"}, Atan2: {name: "Atan2"},
	DivNoNan: {name: "DivNoNan"}, MulNoNan: {name: "MulNoNan"}, Xdivy: {name: "Xdivy"}, Xlogy: {name: "Xlogy"}, Xlog1py: {name: "Xlog1py"},

	BitwiseAnd: {name: "BitwiseAnd"}, BitwiseOr: {name: "BitwiseOr"}, BitwiseXor: {name: "BitwiseXor"},
	LeftShift: {name: "LeftShift"}, RightShift: {name: "RightShift"},

	Equal: {name: "Equal"}, NotEqual: {name: "NotEqual"}, Less: {name: "Less"}, LessEqual: {name: "LessEqual"},
	Greater: {name: "Greater"}, GreaterEqual: {name: "GreaterEqual"}, And: {name: "And"}, Or: {name: "Or"}, Xor: {name: "Xor"},
}

func (f BinaryFn) String() string { return binaryFns[f].name }

func (f BinaryFn) givesBools() bool { return f >= Equal }

// Binary applies a function to the elements of two tensors, which broadcast. Inputs: a, b.
type Binary struct{ Fn BinaryFn }

func (o Binary) Spec() graph.Spec {
	return graph.Spec{Name: o.Fn.String(), Inputs: 2, Outputs: 1, Widen: o.Fn != Pow}
}

func (o Binary) Infer(in []graph.Desc) []graph.Desc {
	dtype := in[0].DType
	if o.Fn.givesBools() {
		dtype = tensor.Bool
	} else if dtype == tensor.Unknown && o.Fn != Pow {
		dtype = in[1].DType
	}
	return kit.One(kit.InferBroadcast(dtype, in...))
}

func (o Binary) Run(c *op.Call) error {
	if o.Fn.runOnScalars(c, c.In(0), c.In(1)) || o.Fn == Pow && runSpecialPow(c) {
		return nil
	}
	o.Fn.combine(c, c.In(0), c.In(1), 0, 1)
	return nil
}

// combine makes the function of a and b the output, in the memory of one of the reusable inputs if it can.
func (f BinaryFn) combine(c *op.Call, a, b *tensor.Tensor, reusable ...int) *tensor.Tensor {
	var room kit.Dims
	dtype, shape := a.DType(), a.Shape()
	if b.Rank() > 0 && !shape.Equal(b.Shape()) {
		shape = kit.AppendBroadcast(room[:0], shape, b.Shape())
	}
	if f.givesBools() {
		dtype = tensor.Bool
	}
	result := c.OutputOver(0, dtype, shape, reusable...)
	f.combineInto(c, result, a, b)
	return result
}

// combineInto fills a result that a and b stretch to. It may be either of them.
func (f BinaryFn) combineInto(c *op.Call, result, a, b *tensor.Tensor) {
	dtype := a.DType()
	if b.DType() != dtype {
		op.Check(fmt.Errorf("the types differ: %s and %s", dtype, b.DType()))
	}
	kernel, cost := f.kernel(dtype)
	if kernel == nil {
		op.Check(kit.UnsupportedType(dtype))
	}
	if dtype == tensor.String {
		cost += 16 * kit.ComparisonCost(op.Values[string](b))
	}
	if dtype == tensor.String && f == Add {
		budget := kit.NewBudget(c)
		budget.SpendBroadcast(a, result.Len())
		budget.SpendBroadcast(b, result.Len())
	}
	if dtype.IsInteger() && result.Len() > 0 {
		op.Check(f.checkIntegers(b))
	}
	patchJob{kernel: kernel, fn: f, result: result, a: a, b: b}.run(c, cost)
}

var errNegativePower = errors.New("integers cannot be raised to a negative power")

func (f BinaryFn) checkIntegers(b *tensor.Tensor) error {
	switch f {
	case Div, FloorDiv, FloorMod, TruncateDiv, TruncateMod:
		return kit.CheckDivisor(b)
	case NaturalPow:
		if hasNegativeFor(b.DType())(b) {
			return errNegativePower
		}
	default:
	}
	return nil
}

var hasNegativeFor = kit.ByIntegerType(
	hasNegative[int8], hasNegative[int16], hasNegative[int32], hasNegative[int64],
	hasNegative[uint8], hasNegative[uint16], hasNegative[uint32], hasNegative[uint64],
)

func hasNegative[T kit.Integer](t *tensor.Tensor) bool { return slices.Min(op.Values[T](t)) < 0 }

// runSpecialPow handles mixed and narrow types, and the exponents that have a cheaper way.
func runSpecialPow(c *op.Call) bool {
	base, exponent := c.In(0), c.In(1)
	dtype := base.DType()
	if dtype == tensor.Float32 && exponent.Len() == 1 && exponent.Rank() <= base.Rank() && runCheapPow(c, base, exponent) {
		return true
	}
	if dtype == exponent.DType() && !kit.IsHalfWidth(dtype) {
		return false
	}
	wide := Cast{To: tensor.Float64}
	if dtype.IsInteger() && exponent.DType().IsInteger() {
		wide.To = tensor.Int64
	} else if dtype.IsComplex() {
		wide.To = tensor.Complex128
	}
	c.Set(0, c.Apply(Cast{To: dtype}, c.Apply(Binary{Fn: Pow}, c.Apply(wide, base), c.Apply(wide, exponent))))
	return true
}

func runCheapPow(c *op.Call, base, exponent *tensor.Tensor) bool {
	exponent = kit.AsType(c, exponent, tensor.Float32)
	switch op.Value[float32](exponent) {
	case 1:
		c.Set(0, base)
	case 2:
		op.Check(Unary{Fn: Square}.Run(c))
	case 3:
		Mul.combine(c, c.Apply(Unary{Fn: Square}, base), base, 0)
	case -1:
		op.Check(Unary{Fn: Reciprocal}.Run(c))
	case 0.5, -0.5:
		if kernels.Min(op.Values[float32](base)) <= 0 { // the power and the root differ at -0 and -Inf
			return false
		}
		root := Unary{Fn: Sqrt}
		if op.Value[float32](exponent) < 0 {
			root.Fn = Rsqrt
		}
		op.Check(root.Run(c))
	default:
		return false
	}
	return true
}
