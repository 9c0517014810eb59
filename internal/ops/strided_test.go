package ops_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// movedPlainly builds a result element by element, from the coordinates in x of each. Outside x are zeros.
func movedPlainly(x *tensor.Tensor, dims shape, source func(at []int) []int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(dims).Len())
	at := make([]int, len(dims))
	for i := range values {
		for axis, rest := len(dims)-1, i; axis >= 0; axis-- {
			at[axis], rest = rest%dims[axis], rest/dims[axis]
		}
		offset, inside := 0, true
		for axis, index := range source(at) {
			offset, inside = offset*x.Shape()[axis]+index, inside && index >= 0 && index < x.Shape()[axis]
		}
		if inside {
			values[i] = op.Values[float32](x)[offset]
		}
	}
	return f32(dims, values...)
}

// exactly converts to integers, which are compared without a tolerance.
func exactly(x *tensor.Tensor) *tensor.Tensor { return op.Must(x.Convert(tensor.Int32)) }

func TestLargeMovesMatchPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var cases []opstest.Case
	for _, dims := range []shape{{2, 3, 110, 130}, {1, 70, 33, 35}, {9, 130, 37, 2}, {3, 2, 4, 3500}} {
		x := offsets(dims...)
		add := func(o op.Op, result shape, source func(at []int) []int, arguments ...*tensor.Tensor) {
			name := fmt.Sprintf("%s %v", o.Spec().Name, dims)
			cases = append(cases, gives(name, o, append(list{exactly(x)}, arguments...), exactly(movedPlainly(x, result, source))))
		}
		from := make([]int, 4)
		for range 6 {
			perm, result, wide := random.Perm(4), make(shape, 4), make([]int64, 4)
			for i, axis := range perm {
				result[i], wide[i] = dims[axis], int64(axis)
			}
			add(ops.Transpose{}, result, func(at []int) []int {
				for i, axis := range perm {
					from[axis] = at[i]
				}
				return from
			}, indexList(wide...))
		}
		add(ops.Pad{}, shape{dims[0], dims[1] + 3, dims[2], dims[3] + 1}, func(at []int) []int {
			return append(from[:0], at[0], at[1]-1, at[2], at[3]-1)
		}, indexList(0, 1, 0, 1, 0, 2, 0, 0))
		add(ops.Reverse{}, dims, func(at []int) []int {
			return append(from[:0], at[0], dims[1]-1-at[1], at[2], dims[3]-1-at[3])
		}, indexList(1, 3))
		add(ops.Gather{}, shape{dims[0], dims[1], 3, dims[3]}, func(at []int) []int {
			return append(from[:0], at[0], at[1], 3-at[2], at[3])
		}, indexList(3, 2, 1), indexOf(2))
	}
	opstest.Run(t, cases)
}

func TestMovesServeEveryType(t *testing.T) {
	cases := []opstest.Case{gives("string", ops.Transpose{}, list{opstest.T(shape{2, 2}, "a", "b", "c", "d")}, opstest.T(shape{2, 2}, "a", "c", "b", "d"))}
	x := offsets(9, 10)
	want := movedPlainly(x, shape{10, 9}, func(at []int) []int { return []int{at[1], at[0]} })
	for dtype := tensor.Float32; dtype.IsPlain(); dtype++ {
		cases = append(cases, gives(dtype.String(), ops.Transpose{}, list{op.Must(x.Convert(dtype))}, op.Must(want.Convert(dtype))))
	}
	opstest.Run(t, cases)
}

func TestContiguousResultsAreViews(t *testing.T) {
	x := offsets(4, 1, 3)
	for _, c := range []opstest.Case{
		{Op: ops.Reshape{}, In: list{x, indexList(-1)}},
		{Op: ops.MoveAxis{From: 1, To: 0}, In: list{x}},
		{Op: ops.Slice{}, In: list{x, indexList(1), indexList(3)}},
		{Op: ops.Split{N: 2}, In: list{x, indexOf(0)}},
		{Op: ops.Gather{}, In: list{x, indexOf(2)}},
		{Op: ops.BroadcastTo{}, In: list{x, indexList(1, 4, 1, 3)}},
		{Op: ops.Concat{}, In: list{f32(shape{0, 1, 3}), x, indexOf(0)}},
		{Op: ops.Pad{}, In: list{x, indexList(0, 0, 0, 0, 0, 0)}},
	} {
		first := &op.Values[float32](op.Must(op.Eval(t.Context(), c.Op, c.In...))[0])[0]
		if first != &op.Values[float32](x)[int(*first)] {
			t.Errorf("%T copied its input", c.Op)
		}
	}
}

// repeatedly returns a function that runs an op the way a stream does.
func repeatedly(t testing.TB, o op.Op, inputs list) func() {
	cache := memory.NewCache(&memory.Pool{}, limit.Default)
	runner, env, outputs := runner.New(cache), runenv.NewEnv(t.Context()), make(list, o.Spec().Outputs)
	return func() {
		if err := runner.Run(env, o, false, inputs, outputs, 0); err != nil {
			t.Fatal(err)
		}
		for i, output := range outputs {
			cache.Release(output)
			outputs[i] = nil
		}
	}
}

func TestSmallMovesAllocateNothing(t *testing.T) {
	x, zero, pair := offsets(2, 3, 4), indexList(0), indexList(1, 1)
	for _, c := range []opstest.Case{
		{Op: ops.Shape{Type: tensor.Int32}, In: list{x}},
		{Op: ops.Size{}, In: list{x}},
		{Op: ops.Reshape{}, In: list{x, indexList(-1, 2)}},
		{Op: ops.Flatten{}, In: list{x}},
		{Op: ops.ExpandDims{}, In: list{x, zero}},
		{Op: ops.Squeeze{}, In: list{x}},
		{Op: ops.Transpose{}, In: list{x}},
		{Op: ops.MoveAxis{From: 1, To: 2}, In: list{x}},
		{Op: ops.Concat{}, In: list{x, x, indexOf(1)}},
		{Op: ops.Pack{}, In: list{x, x}},
		{Op: ops.Split{N: 2}, In: list{x, indexOf(2)}},
		{Op: ops.Unpack{N: 2}, In: list{x}},
		{Op: ops.Slice{}, In: list{x, pair, indexList(2, 3)}},
		{Op: ops.SliceBySize{}, In: list{x, indexList(0, 1, 1), indexList(2, 1, 2)}},
		{Op: ops.StridedSlice{}, In: list{x, pair, indexList(2, 3), pair}},
		{Op: ops.Gather{}, In: list{x, tensor.Vector[int32](1, -1), indexOf(1)}},
		{Op: ops.GatherND{}, In: list{x, pair}},
		{Op: ops.Scatter{}, In: list{x, zero, offsets(1, 3, 4)}},
		{Op: ops.BroadcastTo{Mutual: true}, In: list{x, indexList(2, 1, 1, 1)}},
		{Op: ops.Tile{}, In: list{x, indexList(1, 2, 1)}},
		{Op: ops.Fill{}, In: list{pair, zero}},
		{Op: ops.Range{}, In: list{zero, indexOf(5), indexOf(1)}},
		{Op: ops.Pad{Mode: ops.PadReflect}, In: list{x, indexList(0, 1, 1, 0, 1, 1)}},
		{Op: ops.Reverse{}, In: list{x, zero}},
		{Op: ops.TopK{}, In: list{x, indexOf(1)}},
	} {
		if n := testing.AllocsPerRun(5, repeatedly(t, c.Op, c.In)); n > 0 {
			t.Errorf("%T allocates %v times", c.Op, n)
		}
	}
}

func BenchmarkMoves(b *testing.B) {
	image, heads := offsets(1, 56, 56, 64), offsets(1, 128, 12, 32)
	scores := offsets(1, 50000)
	rand.Shuffle(scores.Len(), reflect.Swapper(op.Values[float32](scores)))
	for _, c := range []opstest.Case{
		{Name: "copy", Op: ops.Tile{}, In: list{offsets(28 * 56 * 64), indexList(2)}},
		{Name: "channels first", Op: ops.MoveAxis{From: -1, To: 1}, In: list{image}},
		{Name: "heads", Op: ops.Transpose{}, In: list{heads, indexList(0, 2, 1, 3)}},
		{Name: "keys", Op: ops.Transpose{}, In: list{heads, indexList(0, 2, 3, 1)}},
		{Name: "channel shuffle", Op: ops.MoveAxis{From: 1, To: 2}, In: list{offsets(784, 2, 58)}},
		{Name: "concat channels", Op: ops.Concat{}, In: list{offsets(3136, 32), offsets(3136, 32), indexOf(1)}},
		{Name: "pad", Op: ops.Pad{}, In: list{image, indexList(0, 1, 1, 0, 0, 1, 1, 0)}},
		{Name: "half of boxes", Op: ops.Slice{}, In: list{offsets(4420, 4), indexList(2), indexList(4), indexList(1)}},
		{Name: "top 50", Op: ops.TopK{Axis: 1}, In: list{scores, indexOf(50)}},
		{Name: "tiny reshape", Op: ops.Reshape{}, In: list{heads, indexList(1, 128, -1)}},
		{Name: "tiny gather", Op: ops.Gather{}, In: list{indexList(1, 2, 3), indexOf(1), indexOf(0)}},
		{Name: "tiny concat", Op: ops.Concat{}, In: list{indexList(1), indexList(2), indexList(3), indexOf(0)}},
		{Name: "tiny slice", Op: ops.Slice{}, In: list{indexList(1, 2, 3), indexList(1), indexList(3)}},
	} {
		b.Run(c.Name, func(b *testing.B) {
			for run := repeatedly(b, c.Op, c.In); b.Loop(); {
				run()
			}
		})
	}
}
