package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestRandomDistributions(t *testing.T) {
	const n = 50_000
	key, size := i32(shape{2}, 1, 2), i32(shape{1}, n)
	ones := f32(shape{n}, slices.Repeat([]float32{1}, n)...)
	for name, c := range map[string]struct {
		op                         op.Op
		in                         list
		low, high, mean, deviation float64 // high is excluded
	}{
		"uniform":     {ops.RandomFloats{DType: tensor.Float32}, list{key, size}, 0, 1, 0.5, 0.289},
		"bfloat16":    {ops.RandomFloats{DType: tensor.BFloat16}, list{key, size}, 0, 1, 0.5, 0.289},
		"normal":      {ops.RandomFloats{Distribution: ops.Normal, DType: tensor.Float64}, list{key, size}, -7, 7, 0, 1},
		"truncated":   {ops.RandomFloats{Distribution: ops.TruncatedNormal, DType: tensor.Float32}, list{key, size}, -2, 2, 0, 0.880},
		"integers":    {ops.RandomIntegers{DType: tensor.Int32}, list{key, size, scalar[int32](-2), scalar[int32](1)}, -2, 1, -1, 0.816},
		"multinomial": {ops.Multinomial{}, list{key, f32(shape{1, 3}, 900, 900, float32(math.Inf(-1))), size}, 0, 2, 0.5, 0.5},
		"dropout":     {ops.Dropout{}, list{key, ones, scalar(0.2), scalar(true)}, 0, 1.26, 1, 0.5},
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
			opstest.Run(t, []opstest.Case{{Name: "the same on two cores", Op: c.op, In: c.in, Want: outputs}})
		})
	}
}

func TestRandomKeysFollowTheSeed(t *testing.T) {
	draw := func(s session, node string, seed state.Seed) string {
		return s.do(ops.NewRandomKey(node, seed)).Sample(2)
	}
	a, b, seed := newSession(t), newSession(t), state.Seed{1, 2}
	first := draw(a, "x", seed)
	if draw(a, "x", seed) == first {
		t.Error("a node gave the same key twice")
	}
	if draw(b, "y", seed); draw(b, "x", seed) != first {
		t.Error("another session or node moved the generator")
	}
	if draw(a, "z", state.Seed{}) == draw(b, "z", state.Seed{}) {
		t.Error("two sessions without a seed gave the same key")
	}
}

func TestRandomShuffleMovesWholeRows(t *testing.T) {
	x := i32(shape{6, 2}, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5)
	got := op.Values[int32](newSession(t).do(ops.RandomShuffle{}, scalar[int64](3), x))
	if slices.IsSorted(got) || !slices.Equal(slices.Sorted(slices.Values(got)), op.Values[int32](x)) || len(slices.Compact(slices.Clone(got))) != 6 {
		t.Errorf("got %v", got)
	}
}

func TestRandomErrors(t *testing.T) {
	key, size := scalar[int64](1), i32(shape{1}, 2)
	opstest.Run(t, []opstest.Case{
		{Name: "one bound", Op: ops.RandomIntegers{DType: tensor.Int64}, In: list{key, size, key}, Err: "both bounds"},
		{Name: "no room", Op: ops.RandomIntegers{DType: tensor.Int64}, In: list{key, size, key, key}, Err: "must be less"},
		{Name: "no class", Op: ops.Multinomial{}, In: list{key, f32(shape{1, 1}, float32(math.NaN())), size}, Err: "no finite value"},
		{Name: "all dropped", Op: ops.Dropout{}, In: list{key, scalar(1.0), scalar(1.0), scalar(true)}, Err: "less than 1"},
	})
}

func TestRandomSkip(t *testing.T) {
	s := newSession(t)
	v := s.variable("generator", i64(shape{3}, 1, 2, 3))
	s.gives(i64(shape{3}, 1, 2, 3), ops.RandomSkip{}, v, scalar[uint64](2))
	s.gives(i64(shape{3}, 513, 2, 3), ops.RandomSkip{}, v, scalar[uint64](2))
}
