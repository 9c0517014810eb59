package elementwise_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gerun/gerun/internal/ops/elementwise"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func binaryCase(fn elementwise.BinaryFn, a, b, want *tensor.Tensor) Case {
	return Case{Name: fmt.Sprint(fn, " ", a.DType()), Op: elementwise.Binary{Fn: fn}, In: Tensors{a, b}, Want: Tensors{want}}
}

// wholeAndInScalars adds a case for each element, since scalars take another path.
func wholeAndInScalars(fn elementwise.BinaryFn, a, b, want *tensor.Tensor) []Case {
	cases := []Case{binaryCase(fn, a, b, want)}
	for i := range want.Len() {
		element := func(t *tensor.Tensor) *tensor.Tensor {
			only := op.Must(tensor.New(t.DType()))
			copy(only.Bytes(), t.Bytes()[i*t.DType().Size():])
			return only
		}
		cases = append(cases, binaryCase(fn, element(a), element(b), element(want)))
	}
	return cases
}

func TestLogic(t *testing.T) {
	p, q := Bools(false, false, true, true), Bools(false, true, false, true)
	Run(t, wholeAndInScalars(elementwise.And, p, q, Bools(false, false, false, true)))
	Run(t, wholeAndInScalars(elementwise.Or, p, q, Bools(false, true, true, true)))
	Run(t, wholeAndInScalars(elementwise.Xor, p, q, Bools(false, true, true, false)))
	Run(t, wholeAndInScalars(elementwise.Equal, p, q, Bools(true, false, false, true)))
}

func TestBinaryOnEveryRealType(t *testing.T) {
	a, b := Float32s(7, 8, 9, 6, 5), Float32s(1, 2, 3, 2, 5)
	var cases []Case
	for fn, want := range map[elementwise.BinaryFn]*tensor.Tensor{
		elementwise.Add: Float32s(8, 10, 12, 8, 10), elementwise.Sub: Float32s(6, 6, 6, 4, 0), elementwise.Mul: Float32s(7, 16, 27, 12, 25),
		elementwise.Div: Float32s(7, 4, 3, 3, 1), elementwise.Maximum: a, elementwise.Minimum: b, elementwise.SquaredDifference: Float32s(36, 36, 36, 16, 0),
		elementwise.Equal: Bools(false, false, false, false, true), elementwise.NotEqual: Bools(true, true, true, true, false),
		elementwise.Less: Bools(false, false, false, false, false), elementwise.LessEqual: Bools(false, false, false, false, true),
		elementwise.Greater: Bools(true, true, true, true, false), elementwise.GreaterEqual: Bools(true, true, true, true, true),
	} {
		for dtype := tensor.Float32; dtype <= tensor.Uint64; dtype++ {
			if want.DType() != tensor.Bool {
				want = ConvertedTo(dtype, want)
			}
			cases = append(cases, wholeAndInScalars(fn, ConvertedTo(dtype, a), ConvertedTo(dtype, b), want)...)
		}
	}
	Run(t, cases)
}

func TestDivisionsRoundTheirOwnWays(t *testing.T) {
	a, b := Float32s(7, -7, 7, -7, 6), Float32s(2, 2, -2, -2, -3)
	var cases []Case
	for fn, want := range map[elementwise.BinaryFn]*tensor.Tensor{
		elementwise.FloorDiv: Float32s(3, -4, -4, 3, -2), elementwise.FloorMod: Float32s(1, 1, -1, -1, 0),
		elementwise.TruncateDiv: Float32s(3, -3, -3, 3, -2), elementwise.TruncateMod: Float32s(1, -1, 1, -1, 0),
	} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int8, tensor.Int32, tensor.Int64} {
			cases = append(cases, wholeAndInScalars(fn, ConvertedTo(dtype, a), ConvertedTo(dtype, b), ConvertedTo(dtype, want))...)
		}
	}
	for _, fn := range []elementwise.BinaryFn{elementwise.Div, elementwise.FloorDiv, elementwise.FloorMod, elementwise.TruncateDiv, elementwise.TruncateMod} {
		for _, divisor := range (Tensors{I32(Shape{2}, 1, 0), Scalar[int32](0)}) {
			cases = append(cases, Case{Name: "by zero", Op: elementwise.Binary{Fn: fn}, In: Tensors{Scalar[int32](1), divisor}, Err: "zero"})
		}
	}
	Run(t, append(cases,
		binaryCase(elementwise.Div, I32(Shape{2}, -7, math.MinInt32), I32(Shape{2}, 2, -1), I32(Shape{2}, -3, math.MinInt32)),
		binaryCase(elementwise.Div, I32(Shape{0}), Scalar[int32](0), I32(Shape{0})),
		binaryCase(elementwise.FloorDiv, Float32s(1), Float32s(0.1), Float32s(10)),
	))
}

func TestBinaryOnSpecialValues(t *testing.T) {
	nan, inf := NaN, Inf
	a, b := Float32s(0, 0, nan, inf, 2), Float32s(0, nan, 0, 0, 1)
	Run(t, []Case{
		binaryCase(elementwise.Maximum, a, b, Float32s(0, nan, nan, inf, 2)),
		binaryCase(elementwise.Minimum, a, b, Float32s(0, nan, nan, 0, 1)),
		binaryCase(elementwise.Div, a, b, Float32s(nan, nan, nan, inf, 2)),
		binaryCase(elementwise.DivNoNan, a, b, Float32s(0, nan, 0, 0, 2)),
		binaryCase(elementwise.MulNoNan, a, b, Float32s(0, nan, 0, 0, 2)),
		binaryCase(elementwise.Xdivy, a, b, Float32s(0, 0, nan, inf, 2)),
		binaryCase(elementwise.Xlogy, a, b, Float32s(0, 0, nan, -inf, 0)),
		binaryCase(elementwise.Xlog1py, a, b, Float32s(0, 0, nan, nan, 2*math.Ln2)),
		binaryCase(elementwise.Atan2, a, b, Float32s(0, nan, nan, math.Pi/2, 1.1071488)),
		binaryCase(elementwise.GreaterEqual, a, b, Bools(true, false, false, true, true)),
		binaryCase(elementwise.NotEqual, a, b, Bools(false, true, true, true, true)),
		binaryCase(elementwise.PRelu, Float32s(-2, 2, nan, -inf, inf), Float32s(0.5), Float32s(-1, 2, nan, -inf, inf)),
	})
}

func TestPowOfFloat32RoundsTheExactPower(t *testing.T) {
	values := []float32{0, 1, -1, 2, -2, 3, 10, 0.1, -0.3, 1.0000001, 7.25, 120, -140, 1e-30, 1e-42, 3e38, Inf, -Inf, NaN}
	var bases, exponents, want []float32
	for _, a := range values {
		for _, b := range values {
			bases, exponents, want = append(bases, a), append(exponents, b), append(want, float32(math.Pow(float64(a), float64(b))))
		}
	}
	got := op.Must(op.Eval(t.Context(), elementwise.Binary{Fn: elementwise.Pow}, Float32s(bases...), Float32s(exponents...)))
	for i, power := range op.Values[float32](got[0]) {
		if cmp.Compare(power, want[i]) != 0 {
			t.Errorf("%v to the power %v is %v, want %v", bases[i], exponents[i], power, want[i])
		}
	}
}

func TestPow(t *testing.T) {
	x, ints := Float32s(4, 0.25), tensor.Vector[int64]
	Run(t, []Case{
		binaryCase(elementwise.Pow, x, Scalar[float32](1), x),
		binaryCase(elementwise.Pow, x, Scalar[int64](2), Float32s(16, 0.0625)),
		binaryCase(elementwise.Pow, x, Scalar[float32](3), Float32s(64, 0.015625)),
		binaryCase(elementwise.Pow, x, Scalar[float32](-1), Float32s(0.25, 4)),
		binaryCase(elementwise.Pow, x, Scalar[float32](0.5), Float32s(2, 0.5)),
		binaryCase(elementwise.Pow, x, Scalar[float32](-0.5), Float32s(0.5, 2)),
		binaryCase(elementwise.Pow, x, Scalar[float32](1.5), Float32s(8, 0.125)),
		binaryCase(elementwise.Pow, x, F32(Shape{1, 1}, 2), F32(Shape{1, 2}, 16, 0.0625)),
		binaryCase(elementwise.Pow, Float32s(-Inf, -1), Scalar[float32](0.5), Float32s(Inf, NaN)),
		binaryCase(elementwise.Pow, x, ConvertedTo(tensor.Float16, Float32s(0.5, 1)), Float32s(2, 0.25)),
		binaryCase(elementwise.Pow, ConvertedTo(tensor.Float16, x), Scalar[float32](2), ConvertedTo(tensor.Float16, Float32s(16, 0.0625))),
		binaryCase(elementwise.Pow, ints(3, 2, -1, -1, 0), ints(39, -1, -3, -2, 0), ints(4052555153018976267, 0, -1, 1, 1)),
		binaryCase(elementwise.Pow, ints(9, 2), Float32s(0.5, 3), ints(3, 8)),
		{Name: "negative", Op: elementwise.Binary{Fn: elementwise.NaturalPow}, In: Tensors{ints(2), ints(-1)}, Err: "negative power"},
	})
}

func TestBinaryOnOtherTypes(t *testing.T) {
	bytes := tensor.Vector[int8]
	z, w := Scalar[complex64](1+2i), Scalar[complex64](1i)
	Run(t, []Case{
		binaryCase(elementwise.BitwiseAnd, bytes(12, -1), bytes(10), bytes(8, 10)),
		binaryCase(elementwise.BitwiseOr, bytes(12, -1), bytes(10), bytes(14, -1)),
		binaryCase(elementwise.BitwiseXor, bytes(12, -1), bytes(10), bytes(6, -11)),
		binaryCase(elementwise.LeftShift, bytes(3), bytes(1, 7, 8, -1), bytes(6, -128, 0, 0)),
		binaryCase(elementwise.RightShift, bytes(-8), bytes(1, 9), bytes(-4, -1)),
		binaryCase(elementwise.Add, tensor.Vector("a", "b"), Scalar("!"), tensor.Vector("a!", "b!")),
		binaryCase(elementwise.Equal, tensor.Vector("a", "b"), Scalar("b"), Bools(false, true)),
		binaryCase(elementwise.Mul, z, w, Scalar[complex64](-2+1i)),
		binaryCase(elementwise.Div, z, w, Scalar[complex64](2-1i)),
		binaryCase(elementwise.SquaredDifference, z, w, Scalar[complex64](2)),
		binaryCase(elementwise.NotEqual, z, w, Scalar(true)),
		{Name: "mixed", Op: elementwise.Binary{Fn: elementwise.Add}, In: Tensors{Float32s(1), bytes(1)}, Err: "types differ"},
		{Name: "shapes", Op: elementwise.Binary{Fn: elementwise.Add}, In: Tensors{Float32s(1, 2), Float32s(1, 2, 3)}, Err: "do not broadcast"},
		{Name: "bits of floats", Op: elementwise.Binary{Fn: elementwise.BitwiseOr}, In: Tensors{Float32s(1), Float32s(1)}, Err: "float32 is not supported"},
		{Name: "logic of integers", Op: elementwise.Binary{Fn: elementwise.And}, In: Tensors{bytes(1), bytes(1)}, Err: "int8 is not supported"},
		{Name: "order of complex", Op: elementwise.Binary{Fn: elementwise.Less}, In: Tensors{z, w}, Err: "complex64 is not supported"},
	})
}

// stretchable returns a tensor that broadcasts to full, and what it then holds.
func stretchable(random *rand.Rand, full Shape) (t *tensor.Tensor, stretched []float32) {
	own := append(tensor.Shape{}, full...)
	for axis := range own {
		if random.IntN(3) == 0 {
			own[axis] = 1
		}
	}
	values := make([]float32, own.Len())
	for i := range values {
		values[i] = float32(random.IntN(1000))
	}
	for i := range tensor.Shape(full).Len() {
		at := 0
		for axis, size := range own {
			at = at*size + i/tensor.Shape(full[axis+1:]).Len()%full[axis]%size
		}
		stretched = append(stretched, values[at])
	}
	for len(own) > 0 && own[0] == 1 && random.IntN(2) == 0 {
		own = own[1:]
	}
	return F32(own, values...), stretched
}

func TestBroadcastingMatchesItsDefinition(t *testing.T) {
	random := seed.Rand()
	fulls := []Shape{{5}, {2, 3}, {3, 1, 17}, {2, 3, 4, 5}, {2, 0, 3}, {2, 2, 2, 2, 2, 2, 2, 2, 2}, {3, 101, 97, 3}, {7, 33, 301}}
	var cases []Case
	for turn := range 5 * len(fulls) {
		full := fulls[turn%len(fulls)]
		a, as := stretchable(random, full)
		b, bs := stretchable(random, full)
		total, chosen, conditions := make([]float32, len(as)), make([]float32, len(as)), make([]bool, len(as))
		for i := range as {
			total[i], chosen[i], conditions[i] = as[i]+bs[i], bs[i], random.IntN(2) == 0
			if conditions[i] {
				chosen[i] = as[i]
			}
		}
		zeros, wide := F32(full, make([]float32, len(as))...), func(t *tensor.Tensor) *tensor.Tensor { return ConvertedTo(tensor.Int64, t) }
		cases = append(cases,
			Case{Name: fmt.Sprint(a, b), Op: elementwise.AddN{}, In: Tensors{a, b, zeros}, Want: Tensors{F32(full, total...)}},
			Case{Name: fmt.Sprint(a, b), Op: elementwise.AddN{}, In: Tensors{wide(zeros), wide(a), wide(b)}, Want: Tensors{wide(F32(full, total...))}},
			Case{Name: fmt.Sprint(a, b), Op: elementwise.Select{}, In: Tensors{T(full, conditions...), a, b}, Want: Tensors{F32(full, chosen...)}},
		)
	}
	Run(t, cases)
}
