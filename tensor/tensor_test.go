package tensor_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gerun/gerun/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func second[T any](_ T, err error) error { return err }

func show(x *tensor.Tensor) string { return x.String() + " " + x.Sample(100) }

func expect(t *testing.T, got *tensor.Tensor, want string) {
	t.Helper()
	if show(got) != want {
		t.Errorf("got %s, want %s", show(got), want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestWrapAndReshapeShareButCloneDoesNot(t *testing.T) {
	data := []string{"a", "b"}
	x := must(tensor.Wrap(data, 1, 2))
	column, clone := must(x.Reshape(2, 1)), x.Clone()
	data[0] = "z"
	expect(t, column, `string[2,1] ["z" "b"]`)
	expect(t, clone, `string[1,2] ["a" "b"]`)
}

func TestNewIsZero(t *testing.T) {
	expect(t, must(tensor.New(tensor.Int16, 3)), "int16[3] [0 0 0]")
	expect(t, must(tensor.New(tensor.String)), `string[] ""`)
}

func TestMisuseIsAnError(t *testing.T) {
	x := tensor.Vector[float32](1, 2)
	for want, err := range map[string]error{
		"needs 3 elements, got 2":  second(tensor.Wrap([]int8{1, 2}, 3)),
		"negative dimension":       second(tensor.New(tensor.Float32, -1)),
		"too many elements":        second(tensor.New(tensor.Float32, math.MaxInt, 0, 2)),
		"of type unknown":          second(tensor.New(tensor.Unknown)),
		"int32 tensor, got float3": second(tensor.Data[int32](x)),
		"got none":                 second(tensor.Data[int32](nil)),
		"cannot reshape":           second(x.Reshape(3)),
		"float32 to string":        second(x.Convert(tensor.String)),
		"cannot copy":              tensor.Copy(tensor.Scalar(1.0), x),
		"is not a type":            second(tensor.ParseDType("float")),
	} {
		expectError(t, err, want)
	}
}

func TestConvertBetweenAllNumbers(t *testing.T) {
	for from := tensor.Float32; from.IsPlain(); from++ {
		for to := tensor.Float32; to.IsPlain(); to++ {
			want := "int8[2] [0 7]"
			if from == tensor.Bool || to == tensor.Bool {
				want = "int8[2] [0 1]"
			}
			x := must(must(tensor.Vector[int8](0, 7).Convert(from)).Convert(to))
			expect(t, must(x.Convert(tensor.Int8)), want)
		}
	}
	expect(t, must(tensor.Vector(-1.9, 1.9).Convert(tensor.Int32)), "int32[2] [-1 1]")
	expect(t, must(tensor.Vector[int32](257, -1).Convert(tensor.Uint8)), "uint8[2] [1 255]")
}

func TestBrainRoundsTiesToEven(t *testing.T) {
	for bits, want := range map[uint32]tensor.Brain{0x3f808000: 0x3f80, 0x3f818000: 0x3f82, 0x3f808001: 0x3f81, 0x7fffffff: 0x7fff} {
		if got := tensor.ToBrain(math.Float32frombits(bits)); got != want {
			t.Errorf("%#x: got %#x, want %#x", bits, got, want)
		}
	}
}

func TestTypeNamesParse(t *testing.T) {
	for dtype := tensor.Float32; dtype <= tensor.String; dtype++ {
		if got := must(tensor.ParseDType(dtype.String())); got != dtype {
			t.Errorf("got %s, want %s", got, dtype)
		}
	}
}

func TestSample(t *testing.T) {
	for want, got := range map[string]string{
		"[1 2 ... 5]":          tensor.Vector[int8](1, 2, 3, 4, 5).Sample(3),
		`"\x1b[2J"`:            tensor.Scalar("\x1b[2J").Sample(1),
		"18446744073709551615": tensor.Scalar[uint64](math.MaxUint64).Sample(1),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
