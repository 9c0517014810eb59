package compare

import (
	"math"
	"testing"

	"github.com/gerun/gerun/tensor"
)

func TestCompare(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want *tensor.Tensor
		same      bool
	}{
		{tensor.Vector(1000.5, nan, inf), tensor.Vector(1000, nan, inf), true},
		{tensor.Vector(1002.0), tensor.Vector(1000.0), false},
		{tensor.Vector(nan), tensor.Vector(1.0), false},
		{tensor.Vector(1.0), tensor.Vector(nan), false},
		{tensor.Vector(1.0), tensor.Vector(inf), false},
		{tensor.Vector(-inf), tensor.Vector(inf), false},
		{tensor.Vector(1.0), tensor.Scalar(1.0), false},
		{tensor.Vector[float32](1), tensor.Vector(1.0), false},
		{tensor.Vector[int64](1<<60 + 1), tensor.Vector[int64](1 << 60), false},
		{tensor.Vector("a"), tensor.Vector("a"), true},
		{tensor.Vector("a"), tensor.Vector("b"), false},
	} {
		if err := (Tolerance{Relative: 1e-3}).Check(c.got, c.want); (err == nil) != c.same {
			t.Errorf("comparing %s with %s gave %v", c.got.Sample(3), c.want.Sample(3), err)
		}
	}
}
