package inference

import (
	"math"
	"strings"
	"testing"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestEveryDatatypeSurvivesBothEncodings(t *testing.T) {
	samples := []*tensor.Tensor{
		tensor.Vector("", "a \"b\"\n", "[1, 2]"), tensor.Vector(true, false), tensor.Vector[uint64](math.MaxUint64), tensor.Vector[int64](math.MinInt64),
		tensor.Vector(0.1, math.Inf(1), math.Inf(-1), math.NaN()), tensor.Vector[float32](0.1, 1e-40), tensor.Vector[int32](),
	}
	for dtype := range datatypes {
		if dtype != tensor.String {
			samples = append(samples, op.Must(tensor.Vector[float32](0, 1, 100).Convert(dtype)))
		}
	}
	for _, want := range samples {
		l := op.Must(layoutOf(datatypes[want.DType()], dimsOf(want.Shape())))
		for _, got := range []*tensor.Tensor{op.Must(fromRaw(l, toRaw(want))), op.Must(fromJSON(l, op.Must(toJSON(want))))} {
			if got.String() != want.String() || got.Sample(9) != want.Sample(9) {
				t.Errorf("%s %s came back as %s %s", want, want.Sample(9), got, got.Sample(9))
			}
		}
	}
}

func TestDataThatDoesNotFitIsRefused(t *testing.T) {
	for _, c := range []struct{ datatype, data, cause string }{
		{"INT8", "[1, 128]", "does not fit"}, {"UINT8", "[1, -1]", "does not fit"}, {"INT32", "[1, 1.5]", "not a value"},
		{"FP32", `[1, "2"]`, "not a value"}, {"FP32", "[[1]]", "there are 1"}, {"FP32", "[1, 2, 3]", "there are more"}, {"BYTES", `["a", 1]`, "not a string"},
	} {
		if _, err := fromJSON(op.Must(layoutOf(c.datatype, []int64{2})), []byte(c.data)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s %s gave %v", c.datatype, c.data, err)
		}
	}
	for datatype, raw := range map[string]string{"FP32": "1234", "BYTES": "\xff\xff\xff\xffab"} {
		if _, err := fromRaw(op.Must(layoutOf(datatype, []int64{1 << 20, 1 << 20})), []byte(raw)); err == nil {
			t.Errorf("%s %q was read", datatype, raw)
		}
	}
}
