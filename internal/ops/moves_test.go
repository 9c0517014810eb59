package ops_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// movedPlainly builds a result element by element, from the coordinates in x of each. Outside x are zeros.
func movedPlainly(x *tensor.Tensor, dims Shape, source func(at []int) []int) *tensor.Tensor {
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
	return F32(dims, values...)
}

// exactly converts to integers, which are compared without a tolerance.
func exactly(x *tensor.Tensor) *tensor.Tensor { return op.Must(x.Convert(tensor.Int32)) }

func TestLargeMovesMatchPlainLoops(t *testing.T) {
	random := seed.Rand()
	var cases []Case
	for _, dims := range []Shape{{2, 3, 110, 130}, {1, 70, 33, 35}, {9, 130, 37, 2}, {3, 2, 4, 3500}} {
		x := Offsets(dims...)
		add := func(o op.Op, result Shape, source func(at []int) []int, arguments ...*tensor.Tensor) {
			name := fmt.Sprintf("%s %v", o.Spec().Name, dims)
			cases = append(cases, Gives(name, o, append(Tensors{exactly(x)}, arguments...), exactly(movedPlainly(x, result, source))))
		}
		from := make([]int, 4)
		for range 6 {
			perm, result, wide := random.Perm(4), make(Shape, 4), make([]int64, 4)
			for i, axis := range perm {
				result[i], wide[i] = dims[axis], int64(axis)
			}
			add(array.Transpose{}, result, func(at []int) []int {
				for i, axis := range perm {
					from[axis] = at[i]
				}
				return from
			}, Int64s(wide...))
		}
		add(array.Pad{}, Shape{dims[0], dims[1] + 3, dims[2], dims[3] + 1}, func(at []int) []int {
			return append(from[:0], at[0], at[1]-1, at[2], at[3]-1)
		}, Int64s(0, 1, 0, 1, 0, 2, 0, 0))
		add(array.Reverse{}, dims, func(at []int) []int {
			return append(from[:0], at[0], dims[1]-1-at[1], at[2], dims[3]-1-at[3])
		}, Int64s(1, 3))
		add(indexing.Gather{}, Shape{dims[0], dims[1], 3, dims[3]}, func(at []int) []int {
			return append(from[:0], at[0], at[1], 3-at[2], at[3])
		}, Int64s(3, 2, 1), Index(2))
	}
	Run(t, cases)
}

func TestMovesServeEveryType(t *testing.T) {
	cases := []Case{Gives("string", array.Transpose{}, Tensors{T(Shape{2, 2}, "a", "b", "c", "d")}, T(Shape{2, 2}, "a", "c", "b", "d"))}
	x := Offsets(9, 10)
	want := movedPlainly(x, Shape{10, 9}, func(at []int) []int { return []int{at[1], at[0]} })
	for dtype := tensor.Float32; dtype.IsPlain(); dtype++ {
		cases = append(cases, Gives(dtype.String(), array.Transpose{}, Tensors{op.Must(x.Convert(dtype))}, op.Must(want.Convert(dtype))))
	}
	Run(t, cases)
}

func TestContiguousResultsAreViews(t *testing.T) {
	x := Offsets(4, 1, 3)
	for _, c := range []Case{
		{Op: array.Reshape{}, In: Tensors{x, Int64s(-1)}},
		{Op: array.MoveAxis{From: 1, To: 0}, In: Tensors{x}},
		{Op: array.Slice{}, In: Tensors{x, Int64s(1), Int64s(3)}},
		{Op: array.Split{N: 2}, In: Tensors{x, Index(0)}},
		{Op: indexing.Gather{}, In: Tensors{x, Index(2)}},
		{Op: array.BroadcastTo{}, In: Tensors{x, Int64s(1, 4, 1, 3)}},
		{Op: array.Concat{}, In: Tensors{F32(Shape{0, 1, 3}), x, Index(0)}},
		{Op: array.Pad{}, In: Tensors{x, Int64s(0, 0, 0, 0, 0, 0)}},
	} {
		first := &op.Values[float32](op.Must(op.Eval(t.Context(), c.Op, c.In...))[0])[0]
		if first != &op.Values[float32](x)[int(*first)] {
			t.Errorf("%T copied its input", c.Op)
		}
	}
}

func TestSmallMovesAllocateNothing(t *testing.T) {
	x, zero, pair := Offsets(2, 3, 4), Int64s(0), Int64s(1, 1)
	for _, c := range []Case{
		{Op: array.Shape{Type: tensor.Int32}, In: Tensors{x}},
		{Op: array.Size{}, In: Tensors{x}},
		{Op: array.Reshape{}, In: Tensors{x, Int64s(-1, 2)}},
		{Op: array.Flatten{}, In: Tensors{x}},
		{Op: array.ExpandDims{}, In: Tensors{x, zero}},
		{Op: array.Squeeze{}, In: Tensors{x}},
		{Op: array.Transpose{}, In: Tensors{x}},
		{Op: array.MoveAxis{From: 1, To: 2}, In: Tensors{x}},
		{Op: array.Concat{}, In: Tensors{x, x, Index(1)}},
		{Op: array.Pack{}, In: Tensors{x, x}},
		{Op: array.Split{N: 2}, In: Tensors{x, Index(2)}},
		{Op: array.Unpack{N: 2}, In: Tensors{x}},
		{Op: array.Slice{}, In: Tensors{x, pair, Int64s(2, 3)}},
		{Op: array.SliceBySize{}, In: Tensors{x, Int64s(0, 1, 1), Int64s(2, 1, 2)}},
		{Op: array.StridedSlice{}, In: Tensors{x, pair, Int64s(2, 3), pair}},
		{Op: indexing.Gather{}, In: Tensors{x, tensor.Vector[int32](1, -1), Index(1)}},
		{Op: indexing.GatherND{}, In: Tensors{x, pair}},
		{Op: indexing.Scatter{}, In: Tensors{x, zero, Offsets(1, 3, 4)}},
		{Op: array.BroadcastTo{Mutual: true}, In: Tensors{x, Int64s(2, 1, 1, 1)}},
		{Op: array.Tile{}, In: Tensors{x, Int64s(1, 2, 1)}},
		{Op: array.Fill{}, In: Tensors{pair, zero}},
		{Op: array.Range{}, In: Tensors{zero, Index(5), Index(1)}},
		{Op: array.Pad{Mode: array.PadReflect}, In: Tensors{x, Int64s(0, 1, 1, 0, 1, 1)}},
		{Op: array.Reverse{}, In: Tensors{x, zero}},
		{Op: indexing.TopK{}, In: Tensors{x, Index(1)}},
	} {
		if n := testing.AllocsPerRun(5, Repeatedly(t, c.Op, c.In)); n > 0 {
			t.Errorf("%T allocates %v times", c.Op, n)
		}
	}
}

func BenchmarkMoves(b *testing.B) {
	image, heads := Offsets(1, 56, 56, 64), Offsets(1, 128, 12, 32)
	scores := Offsets(1, 50000)
	rand.Shuffle(scores.Len(), reflect.Swapper(op.Values[float32](scores)))
	for _, c := range []Case{
		{Name: "copy", Op: array.Tile{}, In: Tensors{Offsets(28 * 56 * 64), Int64s(2)}},
		{Name: "channels first", Op: array.MoveAxis{From: -1, To: 1}, In: Tensors{image}},
		{Name: "heads", Op: array.Transpose{}, In: Tensors{heads, Int64s(0, 2, 1, 3)}},
		{Name: "keys", Op: array.Transpose{}, In: Tensors{heads, Int64s(0, 2, 3, 1)}},
		{Name: "channel shuffle", Op: array.MoveAxis{From: 1, To: 2}, In: Tensors{Offsets(784, 2, 58)}},
		{Name: "concat channels", Op: array.Concat{}, In: Tensors{Offsets(3136, 32), Offsets(3136, 32), Index(1)}},
		{Name: "pad", Op: array.Pad{}, In: Tensors{image, Int64s(0, 1, 1, 0, 0, 1, 1, 0)}},
		{Name: "half of boxes", Op: array.Slice{}, In: Tensors{Offsets(4420, 4), Int64s(2), Int64s(4), Int64s(1)}},
		{Name: "top 50", Op: indexing.TopK{Axis: 1}, In: Tensors{scores, Index(50)}},
		{Name: "tiny reshape", Op: array.Reshape{}, In: Tensors{heads, Int64s(1, 128, -1)}},
		{Name: "tiny gather", Op: indexing.Gather{}, In: Tensors{Int64s(1, 2, 3), Index(1), Index(0)}},
		{Name: "tiny concat", Op: array.Concat{}, In: Tensors{Int64s(1), Int64s(2), Int64s(3), Index(0)}},
		{Name: "tiny slice", Op: array.Slice{}, In: Tensors{Int64s(1, 2, 3), Int64s(1), Int64s(3)}},
	} {
		b.Run(c.Name, func(b *testing.B) {
			for run := Repeatedly(b, c.Op, c.In); b.Loop(); {
				run()
			}
		})
	}
}
