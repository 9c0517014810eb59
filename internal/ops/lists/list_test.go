package lists_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/lists"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestLists(t *testing.T) {
	s := NewSession(t)
	index, x := Scalar[int32], F32(Shape{3, 2}, 1, 2, 3, 4, 5, 6)
	newList := lists.ListNew{Item: graph.Desc{DType: tensor.Float32}}
	empty, unset := s.Do(newList), s.Do(newList, I32(Shape{1}, 2), index(2))
	rows, nines := s.Do(lists.ListScatter{}, empty, x), F32(Shape{2}, 9, 9)
	pieces := s.Do(lists.ListSplit{Axis: -2}, empty, x, index(2))
	stacks := func(name string, l, want *tensor.Tensor) Case {
		return Case{Name: name, Op: lists.ListStack{}, In: Tensors{l}, Want: Tensors{want}}
	}
	Run(t, []Case{
		stacks("set", s.Do(lists.ListSet{}, unset, index(1), nines), F32(Shape{2, 2}, 0, 0, 9, 9)),
		stacks("insert", s.Do(lists.ListInsert{}, rows, nines, index(-1)), F32(Shape{4, 2}, 1, 2, 3, 4, 9, 9, 5, 6)),
		stacks("erase", s.Do(lists.ListErase{}, rows, index(0)), F32(Shape{2, 2}, 3, 4, 5, 6)),
		stacks("pop and push", s.Do(lists.ListInsert{}, s.Do(lists.ListErase{}, rows), nines), F32(Shape{3, 2}, 1, 2, 3, 4, 9, 9)),
		stacks("shrink and grow", s.Do(lists.ListResize{}, s.Do(lists.ListResize{}, rows, index(1)), index(2)), F32(Shape{2, 2}, 1, 2, 0, 0)),
		stacks("columns", s.Do(lists.ListSplit{Axis: 1, Squeeze: true}, empty, x), F32(Shape{2, 3}, 1, 3, 5, 2, 4, 6)),
		stacks("sum", s.Do(lists.VariantSum{}, s.Do(lists.VariantZeros{}, rows), rows, rows), F32(Shape{3, 2}, 2, 4, 6, 8, 10, 12)),
		stacks("the original is unchanged", rows, x),
		{Name: "empty", Op: lists.ListStack{}, In: Tensors{empty, I32(Shape{1}, 4)}, Want: Tensors{F32(Shape{0, 4})}},
		{Name: "gather", Op: lists.ListStack{}, In: Tensors{rows, op.Absent, I32(Shape{2}, 2, 0)}, Want: Tensors{F32(Shape{2, 2}, 5, 6, 1, 2)}},
		{Name: "concat", Op: lists.ListConcat{}, In: Tensors{pieces}, Want: Tensors{x, I64(Shape{2}, 2, 1)}},
		{
			Name: "concat on a new axis", Op: lists.ListConcat{Axis: -1, NewAxis: true}, In: Tensors{rows},
			Want: Tensors{F32(Shape{2, 3}, 1, 3, 5, 2, 4, 6), I64(Shape{3}, 1, 1, 1)},
		},
		{Name: "zeros keep shapes", Op: lists.ListGet{FromEnd: true}, In: Tensors{s.Do(lists.VariantZeros{}, pieces), index(-1)}, Want: Tensors{F32(Shape{1, 2}, 0, 0)}},
		{Name: "length", Op: lists.ListLength{}, In: Tensors{rows}, Want: Tensors{Scalar[int64](3)}},
		{Name: "item shape", Op: lists.ListItemShape{}, In: Tensors{unset}, Want: Tensors{I64(Shape{1}, 2)}},
		{Name: "negative index", Op: lists.ListGet{}, In: Tensors{rows, index(-1)}, Err: "out of range"},
		{Name: "past the end", Op: lists.ListSet{}, In: Tensors{rows, index(3), nines}, Err: "out of range"},
		{Name: "wrong item", Op: lists.ListInsert{}, In: Tensors{unset, x}, Err: "a list of float32[2] cannot hold float32[3,2]"},
		{Name: "no shape", Op: lists.ListGet{}, In: Tensors{s.Do(newList, op.Absent, index(1)), index(0)}, Err: "never set"},
		{Name: "ragged", Op: lists.ListStack{}, In: Tensors{pieces}, Err: "different shapes"},
		{Name: "bad lengths", Op: lists.ListSplit{}, In: Tensors{empty, x, I32(Shape{2}, 4, -1)}, Err: "do not add up to 3"},
		{Name: "huge", Op: newList, In: Tensors{op.Absent, Scalar[int64](1 << 50)}, Err: "past the limit"},
		{Name: "pop from nothing", Op: lists.ListErase{}, In: Tensors{empty}, Err: "empty"},
	})
}

func TestOptionals(t *testing.T) {
	s, x := NewSession(t), F32(Shape{1}, 2)
	get, some, none := lists.OptionalGet{Descs: make([]graph.Desc, 1)}, s.Do(lists.OptionalOf{}, x), s.Do(lists.OptionalOf{})
	s.Gives(Scalar(true), lists.OptionalHas{}, some)
	s.Gives(Scalar(false), lists.OptionalHas{}, none)
	s.Gives(F32(Shape{1}, 4), get, s.Do(lists.VariantSum{}, some, s.Do(lists.VariantZeros{}, some), some))
	s.Fails("no value", get, none)
}

func TestTensorArrayAndItsGradient(t *testing.T) {
	s := NewSession(t)
	index, flow, pair := Scalar[int32], Scalar[float32](0), F32(Shape{2}, 1, 2)
	array := s.Do(lists.ArrayNew{}, index(2))
	s.Do(lists.ArrayScatter{Split: true}, array, I64(Shape{2}, 1, 2), F32(Shape{3}, 4, 5, 6), flow)
	s.Fails("already been written", lists.ArrayWrite{}, array, index(1), pair, flow)
	s.Fails("out of range", lists.ArrayWrite{}, array, index(2), pair, flow)
	for range 2 {
		s.Do(lists.ArrayWrite{}, s.Do(lists.ArrayGradient{Source: "a"}, array, flow), index(1), pair, flow)
	}
	s.Gives(F32(Shape{3}, 0, 2, 4), lists.ListConcat{}, s.Do(lists.ArrayContents{}, s.Do(lists.ArrayGradient{Source: "a"}, array, flow), flow))
	s.Gives(F32(Shape{3}, 0, 0, 0), lists.ListConcat{}, s.Do(lists.ArrayContents{}, s.Do(lists.ArrayGradient{Source: "b"}, array, flow), flow))
	s.Gives(F32(Shape{3}, 4, 5, 6), lists.ListConcat{}, s.Do(lists.ArrayContents{}, array, flow))

	stack := s.Do(lists.ArrayNew{Grows: true}, index(0))
	s.Do(lists.ArrayPush{}, stack, pair)
	s.Do(lists.ArrayPush{}, stack, flow)
	s.Gives(flow, lists.ArrayPop{}, stack)
	s.Gives(pair, lists.ArrayPop{}, stack)
	s.Fails("empty", lists.ArrayPop{}, stack)
}
