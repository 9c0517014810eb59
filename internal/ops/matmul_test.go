package ops_test

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var fusedRelu = kernels.Activation{Kind: kernels.ActRelu}

// eighths fills a tensor with small multiples of 1/8, whose products and sums are exact.
func eighths(dims ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(dims).Len())
	for i := range values {
		values[i] = float32((i*i+3*i+len(values))%11-5) / 8
	}
	return f32(dims, values...)
}

// againstFloat64 expects of the float32 kernels what the op's plain float64 loops give.
func againstFloat64(t *testing.T, name string, o op.Op, inputs ...*tensor.Tensor) opstest.Case {
	t.Helper()
	wide := slices.Clone(inputs)
	for i, x := range wide {
		if x.DType() == tensor.Float32 {
			wide[i] = op.Must(x.Convert(tensor.Float64))
		}
	}
	want, err := op.Eval(t.Context(), o, wide...)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for i, y := range want {
		want[i] = convertedTo(tensor.Float32, y)
	}
	return opstest.Case{Name: name, Op: o, In: inputs, Want: want}
}

func TestMatMul(t *testing.T) {
	a, b := f32(shape{2, 3}, 1, 2, 3, 4, 5, 6), f32(shape{3, 2}, 1, 0, 0, 1, 1, -1)
	v, product := f32(shape{3}, 1, 0, 2), f32(shape{2, 2}, 4, -1, 10, -1)
	as := func(dtype tensor.DType, x *tensor.Tensor) *tensor.Tensor { return op.Must(x.Convert(dtype)) }
	both := ops.MatMul{TransposeA: true, TransposeB: true}
	opstest.Run(t, []opstest.Case{
		{Name: "plain", Op: ops.MatMul{}, In: list{a, b}, Want: list{product}},
		{Name: "transposed", Op: both, In: list{b, a}, Want: list{f32(shape{2, 2}, 4, 10, -1, -1)}},
		{Name: "integers", Op: both, In: list{as(tensor.Int64, b), as(tensor.Int64, a)}, Want: list{i64(shape{2, 2}, 4, 10, -1, -1)}},
		{Name: "halves", Op: ops.MatMul{}, In: list{as(tensor.Float16, a), as(tensor.Float16, b)}, Want: list{as(tensor.Float16, product)}},
		{Name: "vector first", Op: ops.MatMul{}, In: list{v, b}, Want: list{f32(shape{2}, 3, -2)}},
		{Name: "vector last", Op: ops.MatMul{}, In: list{a, v, f32(shape{2}, 100, 200)}, Want: list{f32(shape{2}, 107, 216)}},
		{Name: "two vectors", Op: ops.MatMul{}, In: list{v, v}, Want: list{scalar[float32](5)}},
		{
			Name: "broadcast", Op: ops.MatMul{}, In: list{f32(shape{2, 1, 1, 1}, 1, 2), f32(shape{3, 1, 1}, 1, 10, 100)},
			Want: list{f32(shape{2, 3, 1, 1}, 1, 10, 100, 2, 20, 200)},
		},
		{
			Name: "fused", Op: ops.MatMul{Activation: fusedRelu}, In: list{a, b, f32(shape{2}, 1, -1), f32(shape{2, 2}, 0, 1, 2, 3)},
			Want: list{f32(shape{2, 2}, 5, 0, 13, 1)},
		},
		{
			Name: "residual that broadcasts", Op: ops.MatMul{Activation: fusedRelu}, In: list{v, b, op.Absent, f32(shape{2, 1}, 1, 5)},
			Want: list{f32(shape{2, 2}, 4, 0, 8, 3)},
		},
		{Name: "nothing to sum", Op: ops.MatMul{}, In: list{f32(shape{1, 0}), f32(shape{0, 2})}, Want: list{f32(shape{1, 2}, 0, 0)}},
		{Name: "no rows", Op: ops.MatMul{}, In: list{f32(shape{0, 3}), b}, Want: list{f32(shape{0, 2})}},
		againstFloat64(t, "large", ops.MatMul{Activation: fusedRelu}, eighths(2, 50, 70), eighths(70, 150), eighths(150), eighths(2, 50, 150)),
		againstFloat64(t, "large batch", both, eighths(3, 1, 40, 70), eighths(5, 90, 40), op.Absent, eighths(3, 5, 70, 90)),
		againstFloat64(t, "one b for a transposed batch", both, eighths(3, 100, 70), eighths(90, 100)),
		{Name: "inner", Op: ops.MatMul{}, In: list{a, a}, Err: "inner dimensions differ"},
		{Name: "batches", Op: ops.MatMul{}, In: list{eighths(2, 1, 1), eighths(3, 1, 1)}, Err: "do not broadcast"},
		{Name: "scalar", Op: ops.MatMul{}, In: list{a, scalar[float32](1)}, Err: "not a matrix"},
		{Name: "mixed types", Op: ops.MatMul{}, In: list{a, as(tensor.Int32, b)}, Err: "int32"},
	})
}

func TestPreparedLinearOpsAllocateNothing(t *testing.T) {
	for _, c := range []opstest.Case{
		{Op: ops.MatMul{}, In: list{eighths(1, 32), eighths(32, 32)}},
		{Op: ops.MatMul{}, In: list{eighths(50, 64), eighths(64, 64)}},
		{Op: ops.Conv{Window: ops.Window{Padding: ops.PadSameUpper}}, In: list{eighths(1, 16, 16, 32), eighths(3, 3, 32, 32)}},
		{Op: ops.ConvTranspose{}, In: list{eighths(1, 4, 4, 8), eighths(2, 2, 8, 8)}},
		{Op: ops.LSTM{}, In: list{eighths(5, 1, 4), eighths(1, 32, 4), eighths(1, 32, 8)}},
	} {
		descs := make([]graph.Desc, len(c.In))
		for i, x := range c.In {
			descs[i] = graph.Desc{DType: x.DType(), Ranked: true, Shape: x.Shape(), Value: x}
		}
		preparer, _ := c.Op.(op.Preparer)
		kernel, _ := preparer.Prepare(descs)
		cache, env := memory.NewCache(&memory.Pool{}, limit.Default), runenv.NewEnv(t.Context())
		runner, outputs := runner.New(cache), make(list, c.Op.Spec().Outputs)
		// The least of many counts, since a sync.Pool may drop what it holds at any time.
		least := 1e9
		for range 50 {
			least = min(least, testing.AllocsPerRun(1, func() {
				op.Check(runner.Run(env, kernel, true, c.In, outputs, 0))
				for i, output := range outputs {
					cache.Release(output)
					outputs[i] = nil
				}
			}))
		}
		if least > 0 {
			t.Errorf("%s on %s allocates %v times", c.Op.Spec().Name, c.In[0], least)
		}
	}
}
