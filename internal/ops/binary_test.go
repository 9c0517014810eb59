package ops_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var (
	notANumber, infinite = float32(math.NaN()), float32(math.Inf(1))
	floats32             = tensor.Vector[float32]
	truths               = tensor.Vector[bool]
)

func convertedTo(dtype tensor.DType, t *tensor.Tensor) *tensor.Tensor {
	return op.Must(t.Convert(dtype))
}

func binaryCase(fn ops.BinaryFn, a, b, want *tensor.Tensor) opstest.Case {
	return opstest.Case{Name: fmt.Sprint(fn, " ", a.DType()), Op: ops.Binary{Fn: fn}, In: list{a, b}, Want: list{want}}
}

// wholeAndInScalars adds a case for each element, since scalars take another path.
func wholeAndInScalars(fn ops.BinaryFn, a, b, want *tensor.Tensor) []opstest.Case {
	cases := []opstest.Case{binaryCase(fn, a, b, want)}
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
	p, q := truths(false, false, true, true), truths(false, true, false, true)
	opstest.Run(t, wholeAndInScalars(ops.And, p, q, truths(false, false, false, true)))
	opstest.Run(t, wholeAndInScalars(ops.Or, p, q, truths(false, true, true, true)))
	opstest.Run(t, wholeAndInScalars(ops.Xor, p, q, truths(false, true, true, false)))
	opstest.Run(t, wholeAndInScalars(ops.Equal, p, q, truths(true, false, false, true)))
}

func TestBinaryOnEveryRealType(t *testing.T) {
	a, b := floats32(7, 8, 9, 6, 5), floats32(1, 2, 3, 2, 5)
	var cases []opstest.Case
	for fn, want := range map[ops.BinaryFn]*tensor.Tensor{
		ops.Add: floats32(8, 10, 12, 8, 10), ops.Sub: floats32(6, 6, 6, 4, 0), ops.Mul: floats32(7, 16, 27, 12, 25),
		ops.Div: floats32(7, 4, 3, 3, 1), ops.Maximum: a, ops.Minimum: b, ops.SquaredDifference: floats32(36, 36, 36, 16, 0),
		ops.Equal: truths(false, false, false, false, true), ops.NotEqual: truths(true, true, true, true, false),
		ops.Less: truths(false, false, false, false, false), ops.LessEqual: truths(false, false, false, false, true),
		ops.Greater: truths(true, true, true, true, false), ops.GreaterEqual: truths(true, true, true, true, true),
	} {
		for dtype := tensor.Float32; dtype <= tensor.Uint64; dtype++ {
			if want.DType() != tensor.Bool {
				want = convertedTo(dtype, want)
			}
			cases = append(cases, wholeAndInScalars(fn, convertedTo(dtype, a), convertedTo(dtype, b), want)...)
		}
	}
	opstest.Run(t, cases)
}

func TestDivisionsRoundTheirOwnWays(t *testing.T) {
	a, b := floats32(7, -7, 7, -7, 6), floats32(2, 2, -2, -2, -3)
	var cases []opstest.Case
	for fn, want := range map[ops.BinaryFn]*tensor.Tensor{
		ops.FloorDiv: floats32(3, -4, -4, 3, -2), ops.FloorMod: floats32(1, 1, -1, -1, 0),
		ops.TruncateDiv: floats32(3, -3, -3, 3, -2), ops.TruncateMod: floats32(1, -1, 1, -1, 0),
	} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int8, tensor.Int32, tensor.Int64} {
			cases = append(cases, wholeAndInScalars(fn, convertedTo(dtype, a), convertedTo(dtype, b), convertedTo(dtype, want))...)
		}
	}
	for _, fn := range []ops.BinaryFn{ops.Div, ops.FloorDiv, ops.FloorMod, ops.TruncateDiv, ops.TruncateMod} {
		for _, divisor := range (list{i32(shape{2}, 1, 0), scalar[int32](0)}) {
			cases = append(cases, opstest.Case{Name: "by zero", Op: ops.Binary{Fn: fn}, In: list{scalar[int32](1), divisor}, Err: "zero"})
		}
	}
	opstest.Run(t, append(cases,
		binaryCase(ops.Div, i32(shape{2}, -7, math.MinInt32), i32(shape{2}, 2, -1), i32(shape{2}, -3, math.MinInt32)),
		binaryCase(ops.Div, i32(shape{0}), scalar[int32](0), i32(shape{0})),
		binaryCase(ops.FloorDiv, floats32(1), floats32(0.1), floats32(10)),
	))
}

func TestBinaryOnSpecialValues(t *testing.T) {
	nan, inf := notANumber, infinite
	a, b := floats32(0, 0, nan, inf, 2), floats32(0, nan, 0, 0, 1)
	opstest.Run(t, []opstest.Case{
		binaryCase(ops.Maximum, a, b, floats32(0, nan, nan, inf, 2)),
		binaryCase(ops.Minimum, a, b, floats32(0, nan, nan, 0, 1)),
		binaryCase(ops.Div, a, b, floats32(nan, nan, nan, inf, 2)),
		binaryCase(ops.DivNoNan, a, b, floats32(0, nan, 0, 0, 2)),
		binaryCase(ops.MulNoNan, a, b, floats32(0, nan, 0, 0, 2)),
		binaryCase(ops.Xdivy, a, b, floats32(0, 0, nan, inf, 2)),
		binaryCase(ops.Xlogy, a, b, floats32(0, 0, nan, -inf, 0)),
		binaryCase(ops.Xlog1py, a, b, floats32(0, 0, nan, nan, 2*math.Ln2)),
		binaryCase(ops.Atan2, a, b, floats32(0, nan, nan, math.Pi/2, 1.1071488)),
		binaryCase(ops.GreaterEqual, a, b, truths(true, false, false, true, true)),
		binaryCase(ops.NotEqual, a, b, truths(false, true, true, true, true)),
		binaryCase(ops.PRelu, floats32(-2, 2, nan, -inf, inf), floats32(0.5), floats32(-1, 2, nan, -inf, inf)),
	})
}

func TestPow(t *testing.T) {
	x, ints := floats32(4, 0.25), tensor.Vector[int64]
	opstest.Run(t, []opstest.Case{
		binaryCase(ops.Pow, x, scalar[float32](1), x),
		binaryCase(ops.Pow, x, scalar[int64](2), floats32(16, 0.0625)),
		binaryCase(ops.Pow, x, scalar[float32](3), floats32(64, 0.015625)),
		binaryCase(ops.Pow, x, scalar[float32](-1), floats32(0.25, 4)),
		binaryCase(ops.Pow, x, scalar[float32](0.5), floats32(2, 0.5)),
		binaryCase(ops.Pow, x, scalar[float32](-0.5), floats32(0.5, 2)),
		binaryCase(ops.Pow, x, scalar[float32](1.5), floats32(8, 0.125)),
		binaryCase(ops.Pow, x, f32(shape{1, 1}, 2), f32(shape{1, 2}, 16, 0.0625)),
		binaryCase(ops.Pow, floats32(-infinite, -1), scalar[float32](0.5), floats32(infinite, notANumber)),
		binaryCase(ops.Pow, x, convertedTo(tensor.Float16, floats32(0.5, 1)), floats32(2, 0.25)),
		binaryCase(ops.Pow, convertedTo(tensor.Float16, x), scalar[float32](2), convertedTo(tensor.Float16, floats32(16, 0.0625))),
		binaryCase(ops.Pow, ints(3, 2, -1, -1, 0), ints(39, -1, -3, -2, 0), ints(4052555153018976267, 0, -1, 1, 1)),
		binaryCase(ops.Pow, ints(9, 2), floats32(0.5, 3), ints(3, 8)),
		{Name: "negative", Op: ops.Binary{Fn: ops.NaturalPow}, In: list{ints(2), ints(-1)}, Err: "negative power"},
	})
}

func TestBinaryOnOtherTypes(t *testing.T) {
	bytes := tensor.Vector[int8]
	z, w := scalar[complex64](1+2i), scalar[complex64](1i)
	opstest.Run(t, []opstest.Case{
		binaryCase(ops.BitwiseAnd, bytes(12, -1), bytes(10), bytes(8, 10)),
		binaryCase(ops.BitwiseOr, bytes(12, -1), bytes(10), bytes(14, -1)),
		binaryCase(ops.BitwiseXor, bytes(12, -1), bytes(10), bytes(6, -11)),
		binaryCase(ops.LeftShift, bytes(3), bytes(1, 7, 8, -1), bytes(6, -128, 0, 0)),
		binaryCase(ops.RightShift, bytes(-8), bytes(1, 9), bytes(-4, -1)),
		binaryCase(ops.Add, tensor.Vector("a", "b"), scalar("!"), tensor.Vector("a!", "b!")),
		binaryCase(ops.Equal, tensor.Vector("a", "b"), scalar("b"), truths(false, true)),
		binaryCase(ops.Mul, z, w, scalar[complex64](-2+1i)),
		binaryCase(ops.Div, z, w, scalar[complex64](2-1i)),
		binaryCase(ops.SquaredDifference, z, w, scalar[complex64](2)),
		binaryCase(ops.NotEqual, z, w, scalar(true)),
		{Name: "mixed", Op: ops.Binary{Fn: ops.Add}, In: list{floats32(1), bytes(1)}, Err: "types differ"},
		{Name: "shapes", Op: ops.Binary{Fn: ops.Add}, In: list{floats32(1, 2), floats32(1, 2, 3)}, Err: "do not broadcast"},
		{Name: "bits of floats", Op: ops.Binary{Fn: ops.BitwiseOr}, In: list{floats32(1), floats32(1)}, Err: "float32 is not supported"},
		{Name: "logic of integers", Op: ops.Binary{Fn: ops.And}, In: list{bytes(1), bytes(1)}, Err: "int8 is not supported"},
		{Name: "order of complex", Op: ops.Binary{Fn: ops.Less}, In: list{z, w}, Err: "complex64 is not supported"},
	})
}

// stretchable returns a tensor that broadcasts to full, and what it then holds.
func stretchable(random *rand.Rand, full shape) (t *tensor.Tensor, stretched []float32) {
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
	return f32(own, values...), stretched
}

func TestBroadcastingMatchesItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fulls := []shape{{5}, {2, 3}, {3, 1, 17}, {2, 3, 4, 5}, {2, 0, 3}, {2, 2, 2, 2, 2, 2, 2, 2, 2}, {3, 101, 97, 3}, {7, 33, 301}}
	var cases []opstest.Case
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
		zeros, wide := f32(full, make([]float32, len(as))...), func(t *tensor.Tensor) *tensor.Tensor { return convertedTo(tensor.Int64, t) }
		cases = append(cases,
			opstest.Case{Name: fmt.Sprint(a, b), Op: ops.AddN{}, In: list{a, b, zeros}, Want: list{f32(full, total...)}},
			opstest.Case{Name: fmt.Sprint(a, b), Op: ops.AddN{}, In: list{wide(zeros), wide(a), wide(b)}, Want: list{wide(f32(full, total...))}},
			opstest.Case{Name: fmt.Sprint(a, b), Op: ops.Select{}, In: list{opstest.T(full, conditions...), a, b}, Want: list{f32(full, chosen...)}},
		)
	}
	opstest.Run(t, cases)
}
