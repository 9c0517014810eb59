package variable_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/variable"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestVariableUpdates(t *testing.T) {
	s := NewSession(t)
	s.Gives(Scalar(false), variable.VariableIsSet{}, s.Do(variable.Variable{Name: "v"}))
	v := s.Variable("v", I32(Shape{3, 2}, 1, 2, 3, 4, 5, 6))
	before := s.Do(variable.ReadVariable{}, v)
	s.Do(variable.UpdateVariable{How: indexing.UpdateSub}, v, before)
	s.Do(variable.ScatterVariable{How: indexing.UpdateAdd}, v, I64(Shape{2}, 2, 2), I32(Shape{2, 2}, 1, 2, 3, 4))
	s.Do(variable.ScatterVariable{How: indexing.UpdateMax}, v, I32(Shape{2}, 0, 2), Scalar[int32](5))
	s.Do(variable.ScatterVariable{ND: true}, v, I32(Shape{1, 2}, 1, 0), I32(Shape{1}, 7))
	s.Fails("index 3 is out of range", variable.ScatterVariable{}, v, I32(Shape{2}, 0, 3), Scalar[int32](0))
	s.Fails("need the shape [1,2]", variable.ScatterVariable{}, v, I32(Shape{1}, 0), I32(Shape{1}, 0))
	s.Fails("division by zero", variable.ScatterVariable{How: indexing.UpdateDiv}, v, I32(Shape{1}, 0), I32(Shape{1, 2}, 2, 0))
	s.Fails("its update is int32[]", variable.UpdateVariable{}, v, Scalar[int32](1))
	s.Fails("want a variable", variable.ReadVariable{}, before)
	s.Gives(I32(Shape{3, 2}, 5, 5, 7, 0, 5, 6), variable.ReadVariable{}, v)
	Equal(t, before, I32(Shape{3, 2}, 1, 2, 3, 4, 5, 6))
}
