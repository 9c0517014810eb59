package ops_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestLists(t *testing.T) {
	s := newSession(t)
	index, x := scalar[int32], f32(shape{3, 2}, 1, 2, 3, 4, 5, 6)
	newList := ops.ListNew{Item: graph.Desc{DType: tensor.Float32}}
	empty, unset := s.do(newList), s.do(newList, i32(shape{1}, 2), index(2))
	rows, nines := s.do(ops.ListScatter{}, empty, x), f32(shape{2}, 9, 9)
	pieces := s.do(ops.ListSplit{Axis: -2}, empty, x, index(2))
	stacks := func(name string, l, want *tensor.Tensor) opstest.Case {
		return opstest.Case{Name: name, Op: ops.ListStack{}, In: list{l}, Want: list{want}}
	}
	opstest.Run(t, []opstest.Case{
		stacks("set", s.do(ops.ListSet{}, unset, index(1), nines), f32(shape{2, 2}, 0, 0, 9, 9)),
		stacks("insert", s.do(ops.ListInsert{}, rows, nines, index(-1)), f32(shape{4, 2}, 1, 2, 3, 4, 9, 9, 5, 6)),
		stacks("erase", s.do(ops.ListErase{}, rows, index(0)), f32(shape{2, 2}, 3, 4, 5, 6)),
		stacks("pop and push", s.do(ops.ListInsert{}, s.do(ops.ListErase{}, rows), nines), f32(shape{3, 2}, 1, 2, 3, 4, 9, 9)),
		stacks("shrink and grow", s.do(ops.ListResize{}, s.do(ops.ListResize{}, rows, index(1)), index(2)), f32(shape{2, 2}, 1, 2, 0, 0)),
		stacks("columns", s.do(ops.ListSplit{Axis: 1, Squeeze: true}, empty, x), f32(shape{2, 3}, 1, 3, 5, 2, 4, 6)),
		stacks("sum", s.do(ops.VariantSum{}, s.do(ops.VariantZeros{}, rows), rows, rows), f32(shape{3, 2}, 2, 4, 6, 8, 10, 12)),
		stacks("the original is unchanged", rows, x),
		{Name: "empty", Op: ops.ListStack{}, In: list{empty, i32(shape{1}, 4)}, Want: list{f32(shape{0, 4})}},
		{Name: "gather", Op: ops.ListStack{}, In: list{rows, op.Absent, i32(shape{2}, 2, 0)}, Want: list{f32(shape{2, 2}, 5, 6, 1, 2)}},
		{Name: "concat", Op: ops.ListConcat{}, In: list{pieces}, Want: list{x, i64(shape{2}, 2, 1)}},
		{
			Name: "concat on a new axis", Op: ops.ListConcat{Axis: -1, NewAxis: true}, In: list{rows},
			Want: list{f32(shape{2, 3}, 1, 3, 5, 2, 4, 6), i64(shape{3}, 1, 1, 1)},
		},
		{Name: "zeros keep shapes", Op: ops.ListGet{FromEnd: true}, In: list{s.do(ops.VariantZeros{}, pieces), index(-1)}, Want: list{f32(shape{1, 2}, 0, 0)}},
		{Name: "length", Op: ops.ListLength{}, In: list{rows}, Want: list{scalar[int64](3)}},
		{Name: "item shape", Op: ops.ListItemShape{}, In: list{unset}, Want: list{i64(shape{1}, 2)}},
		{Name: "negative index", Op: ops.ListGet{}, In: list{rows, index(-1)}, Err: "out of range"},
		{Name: "past the end", Op: ops.ListSet{}, In: list{rows, index(3), nines}, Err: "out of range"},
		{Name: "wrong item", Op: ops.ListInsert{}, In: list{unset, x}, Err: "a list of float32[2] cannot hold float32[3,2]"},
		{Name: "no shape", Op: ops.ListGet{}, In: list{s.do(newList, op.Absent, index(1)), index(0)}, Err: "never set"},
		{Name: "ragged", Op: ops.ListStack{}, In: list{pieces}, Err: "different shapes"},
		{Name: "bad lengths", Op: ops.ListSplit{}, In: list{empty, x, i32(shape{2}, 4, -1)}, Err: "do not add up to 3"},
		{Name: "huge", Op: newList, In: list{op.Absent, scalar[int64](1 << 50)}, Err: "past the limit"},
		{Name: "pop from nothing", Op: ops.ListErase{}, In: list{empty}, Err: "empty"},
	})
}

func TestOptionals(t *testing.T) {
	s, x := newSession(t), f32(shape{1}, 2)
	get, some, none := ops.OptionalGet{Descs: make([]graph.Desc, 1)}, s.do(ops.OptionalOf{}, x), s.do(ops.OptionalOf{})
	s.gives(scalar(true), ops.OptionalHas{}, some)
	s.gives(scalar(false), ops.OptionalHas{}, none)
	s.gives(f32(shape{1}, 4), get, s.do(ops.VariantSum{}, some, s.do(ops.VariantZeros{}, some), some))
	s.fails("no value", get, none)
}

func TestTensorArrayAndItsGradient(t *testing.T) {
	s := newSession(t)
	index, flow, pair := scalar[int32], scalar[float32](0), f32(shape{2}, 1, 2)
	array := s.do(ops.ArrayNew{}, index(2))
	s.do(ops.ArrayScatter{Split: true}, array, i64(shape{2}, 1, 2), f32(shape{3}, 4, 5, 6), flow)
	s.fails("already been written", ops.ArrayWrite{}, array, index(1), pair, flow)
	s.fails("out of range", ops.ArrayWrite{}, array, index(2), pair, flow)
	for range 2 {
		s.do(ops.ArrayWrite{}, s.do(ops.ArrayGradient{Source: "a"}, array, flow), index(1), pair, flow)
	}
	s.gives(f32(shape{3}, 0, 2, 4), ops.ListConcat{}, s.do(ops.ArrayContents{}, s.do(ops.ArrayGradient{Source: "a"}, array, flow), flow))
	s.gives(f32(shape{3}, 0, 0, 0), ops.ListConcat{}, s.do(ops.ArrayContents{}, s.do(ops.ArrayGradient{Source: "b"}, array, flow), flow))
	s.gives(f32(shape{3}, 4, 5, 6), ops.ListConcat{}, s.do(ops.ArrayContents{}, array, flow))

	stack := s.do(ops.ArrayNew{Grows: true}, index(0))
	s.do(ops.ArrayPush{}, stack, pair)
	s.do(ops.ArrayPush{}, stack, flow)
	s.gives(flow, ops.ArrayPop{}, stack)
	s.gives(pair, ops.ArrayPop{}, stack)
	s.fails("empty", ops.ArrayPop{}, stack)
}
