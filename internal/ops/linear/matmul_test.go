package linear_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/recurrent"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var fusedRelu = kernels.Activation{Kind: kernels.ActRelu}

func TestMatMul(t *testing.T) {
	a, b := F32(Shape{2, 3}, 1, 2, 3, 4, 5, 6), F32(Shape{3, 2}, 1, 0, 0, 1, 1, -1)
	v, product := F32(Shape{3}, 1, 0, 2), F32(Shape{2, 2}, 4, -1, 10, -1)
	as := func(dtype tensor.DType, x *tensor.Tensor) *tensor.Tensor { return op.Must(x.Convert(dtype)) }
	both := linear.MatMul{TransposeA: true, TransposeB: true}
	Run(t, []Case{
		{Name: "plain", Op: linear.MatMul{}, In: Tensors{a, b}, Want: Tensors{product}},
		{Name: "transposed", Op: both, In: Tensors{b, a}, Want: Tensors{F32(Shape{2, 2}, 4, 10, -1, -1)}},
		{Name: "integers", Op: both, In: Tensors{as(tensor.Int64, b), as(tensor.Int64, a)}, Want: Tensors{I64(Shape{2, 2}, 4, 10, -1, -1)}},
		{Name: "halves", Op: linear.MatMul{}, In: Tensors{as(tensor.Float16, a), as(tensor.Float16, b)}, Want: Tensors{as(tensor.Float16, product)}},
		{Name: "vector first", Op: linear.MatMul{}, In: Tensors{v, b}, Want: Tensors{F32(Shape{2}, 3, -2)}},
		{Name: "vector last", Op: linear.MatMul{}, In: Tensors{a, v, F32(Shape{2}, 100, 200)}, Want: Tensors{F32(Shape{2}, 107, 216)}},
		{Name: "two vectors", Op: linear.MatMul{}, In: Tensors{v, v}, Want: Tensors{Scalar[float32](5)}},
		{
			Name: "broadcast", Op: linear.MatMul{}, In: Tensors{F32(Shape{2, 1, 1, 1}, 1, 2), F32(Shape{3, 1, 1}, 1, 10, 100)},
			Want: Tensors{F32(Shape{2, 3, 1, 1}, 1, 10, 100, 2, 20, 200)},
		},
		{
			Name: "fused", Op: linear.MatMul{Activation: fusedRelu}, In: Tensors{a, b, F32(Shape{2}, 1, -1), F32(Shape{2, 2}, 0, 1, 2, 3)},
			Want: Tensors{F32(Shape{2, 2}, 5, 0, 13, 1)},
		},
		{
			Name: "residual that broadcasts", Op: linear.MatMul{Activation: fusedRelu}, In: Tensors{v, b, op.Absent, F32(Shape{2, 1}, 1, 5)},
			Want: Tensors{F32(Shape{2, 2}, 4, 0, 8, 3)},
		},
		{Name: "nothing to sum", Op: linear.MatMul{}, In: Tensors{F32(Shape{1, 0}), F32(Shape{0, 2})}, Want: Tensors{F32(Shape{1, 2}, 0, 0)}},
		{Name: "no rows", Op: linear.MatMul{}, In: Tensors{F32(Shape{0, 3}), b}, Want: Tensors{F32(Shape{0, 2})}},
		AgainstFloat64(t, "large", linear.MatMul{Activation: fusedRelu}, Eighths(2, 50, 70), Eighths(70, 150), Eighths(150), Eighths(2, 50, 150)),
		AgainstFloat64(t, "large batch", both, Eighths(3, 1, 40, 70), Eighths(5, 90, 40), op.Absent, Eighths(3, 5, 70, 90)),
		AgainstFloat64(t, "one b for a transposed batch", both, Eighths(3, 100, 70), Eighths(90, 100)),
		{Name: "inner", Op: linear.MatMul{}, In: Tensors{a, a}, Err: "inner dimensions differ"},
		{Name: "batches", Op: linear.MatMul{}, In: Tensors{Eighths(2, 1, 1), Eighths(3, 1, 1)}, Err: "do not broadcast"},
		{Name: "scalar", Op: linear.MatMul{}, In: Tensors{a, Scalar[float32](1)}, Err: "not a matrix"},
		{Name: "mixed types", Op: linear.MatMul{}, In: Tensors{a, as(tensor.Int32, b)}, Err: "int32"},
	})
}

func TestPreparedLinearOpsAllocateNothing(t *testing.T) {
	for _, c := range []Case{
		{Op: linear.MatMul{}, In: Tensors{Eighths(1, 32), Eighths(32, 32)}},
		{Op: linear.MatMul{}, In: Tensors{Eighths(50, 64), Eighths(64, 64)}},
		{Op: linear.Conv{Window: linear.Window{Padding: linear.PadSameUpper}}, In: Tensors{Eighths(1, 16, 16, 32), Eighths(3, 3, 32, 32)}},
		{Op: linear.ConvTranspose{}, In: Tensors{Eighths(1, 4, 4, 8), Eighths(2, 2, 8, 8)}},
		{Op: recurrent.LSTM{}, In: Tensors{Eighths(5, 1, 4), Eighths(1, 32, 4), Eighths(1, 32, 8)}},
	} {
		descs := make([]graph.Desc, len(c.In))
		for i, x := range c.In {
			descs[i] = graph.Desc{DType: x.DType(), Ranked: true, Shape: x.Shape(), Value: x}
		}
		preparer, _ := c.Op.(op.Preparer)
		kernel, _ := preparer.Prepare(descs)
		cache, env := memory.NewCache(&memory.Pool{}, limit.Default), runenv.NewEnv(t.Context())
		runner, outputs := runner.New(cache), make(Tensors, c.Op.Spec().Outputs)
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
