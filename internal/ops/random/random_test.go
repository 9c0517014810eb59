package random_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops/random"
	"github.com/gerun/gerun/internal/state"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestRandomDistributions(t *testing.T) {
	const n = 50_000
	key, size := I32(Shape{2}, 1, 2), I32(Shape{1}, n)
	ones := F32(Shape{n}, slices.Repeat([]float32{1}, n)...)
	for name, c := range map[string]struct {
		op                         op.Op
		in                         Tensors
		low, high, mean, deviation float64 // high is excluded
	}{
		"uniform":     {random.RandomFloats{DType: tensor.Float32}, Tensors{key, size}, 0, 1, 0.5, 0.289},
		"bfloat16":    {random.RandomFloats{DType: tensor.BFloat16}, Tensors{key, size}, 0, 1, 0.5, 0.289},
		"normal":      {random.RandomFloats{Distribution: random.Normal, DType: tensor.Float64}, Tensors{key, size}, -7, 7, 0, 1},
		"truncated":   {random.RandomFloats{Distribution: random.TruncatedNormal, DType: tensor.Float32}, Tensors{key, size}, -2, 2, 0, 0.880},
		"integers":    {random.RandomIntegers{DType: tensor.Int32}, Tensors{key, size, Scalar[int32](-2), Scalar[int32](1)}, -2, 1, -1, 0.816},
		"multinomial": {random.Multinomial{}, Tensors{key, F32(Shape{1, 3}, 900, 900, float32(math.Inf(-1))), size}, 0, 2, 0.5, 0.5},
		"dropout":     {random.Dropout{}, Tensors{key, ones, Scalar(0.2), Scalar(true)}, 0, 1.26, 1, 0.5},
	} {
		t.Run(name, func(t *testing.T) {
			outputs := op.Must(op.Eval(t.Context(), c.op, c.in...))
			values := op.Values[float64](op.Must(outputs[0].Convert(tensor.Float64)))
			var mean, square float64
			for _, x := range values {
				mean, square = mean+x/n, square+x*x/n
			}
			low, high, deviation := slices.Min(values), slices.Max(values), math.Sqrt(square-mean*mean)
			if low < c.low || high >= c.high || math.Abs(mean-c.mean) > 0.015 || math.Abs(deviation-c.deviation) > 0.015 {
				t.Errorf("got values from %g to %g, with mean %g and deviation %g", low, high, mean, deviation)
			}
			Run(t, []Case{{Name: "the same on two cores", Op: c.op, In: c.in, Want: outputs}})
		})
	}
}

func TestRandomKeysFollowTheSeed(t *testing.T) {
	draw := func(s Session, node string, seed state.Seed) string {
		return s.Do(random.NewRandomKey(node, seed)).Sample(2)
	}
	a, b, seed := NewSession(t), NewSession(t), state.Seed{1, 2}
	first := draw(a, "x", seed)
	if draw(a, "x", seed) == first {
		t.Error("a node gave the same key twice")
	}
	draw(b, "y", seed)
	if draw(b, "x", seed) != first {
		t.Error("another session or node moved the generator")
	}
	if draw(a, "z", state.Seed{}) == draw(b, "z", state.Seed{}) {
		t.Error("two sessions without a seed gave the same key")
	}
}

func TestRandomShuffleMovesWholeRows(t *testing.T) {
	x := I32(Shape{6, 2}, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5)
	got := op.Values[int32](NewSession(t).Do(random.RandomShuffle{}, Scalar[int64](3), x))
	if slices.IsSorted(got) || !slices.Equal(slices.Sorted(slices.Values(got)), op.Values[int32](x)) || len(slices.Compact(slices.Clone(got))) != 6 {
		t.Errorf("got %v", got)
	}
}

func TestRandomErrors(t *testing.T) {
	key, size := Scalar[int64](1), I32(Shape{1}, 2)
	Run(t, []Case{
		{Name: "one bound", Op: random.RandomIntegers{DType: tensor.Int64}, In: Tensors{key, size, key}, Err: "both bounds"},
		{Name: "no room", Op: random.RandomIntegers{DType: tensor.Int64}, In: Tensors{key, size, key, key}, Err: "must be less"},
		{Name: "no class", Op: random.Multinomial{}, In: Tensors{key, F32(Shape{1, 1}, float32(math.NaN())), size}, Err: "no finite value"},
		{Name: "all dropped", Op: random.Dropout{}, In: Tensors{key, Scalar(1.0), Scalar(1.0), Scalar(true)}, Err: "less than 1"},
	})
}

func TestRandomSkip(t *testing.T) {
	s := NewSession(t)
	v := s.Variable("generator", I64(Shape{3}, 1, 2, 3))
	s.Gives(I64(Shape{3}, 1, 2, 3), random.RandomSkip{}, v, Scalar[uint64](2))
	s.Gives(I64(Shape{3}, 513, 2, 3), random.RandomSkip{}, v, Scalar[uint64](2))
}
