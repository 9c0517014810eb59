package fuse_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/tensor"
)

func TestShapesArePutTogetherInOneOp(t *testing.T) {
	shapeOf := func(s *sketch, name string, dims ...int) port {
		s.feeds[name] = s.noise(dims...)
		return s.do(array.Shape{}, s.graph.Add(name, graph.Input{Name: name, Desc: graph.Describe(tensor.Float32, -1, -1)}).Out(0))
	}
	scalar := func(s *sketch, v int64) port { return s.do(graph.Const{Value: tensor.Scalar(v)}) }
	list := func(s *sketch) port {
		a, b := shapeOf(s, "a", 2, 3), shapeOf(s, "b", 5, 7)
		seven := s.do(array.ExpandDims{}, s.do(indexing.Gather{}, b, scalar(s, 1)), s.ints(0))
		return s.do(array.Concat{}, seven, s.ints(-1), a, s.ints(0))
	}
	replaced := func(sought int64) func(*sketch) port {
		return func(s *sketch) port {
			x := s.do(array.Reshape{}, list(s), s.ints(-1))
			return s.do(elementwise.Select{}, s.do(elementwise.Binary{Fn: elementwise.Equal}, x, s.ints(sought, -1, -1, -1)), s.ints(1, 1, 1, 1), x)
		}
	}
	expectRewrites(t, rewriteCases{
		"joined":                {"Shape Shape ListDims", list},
		"multiplied":            {"Shape Shape ListDims", func(s *sketch) port { return s.mul(scalar(s, 3), list(s)) }},
		"picked again":          {"Shape Shape ListDims", func(s *sketch) port { return s.do(indexing.Gather{}, list(s), s.ints(3, 1, 0)) }},
		"-1 replaced":           {"Shape Shape ListDims", replaced(-1)},
		"a dimension replaced":  {"Shape Shape ListDims Equal Select", replaced(7)},
		"multiplied by several": {"Shape Shape ListDims Mul", func(s *sketch) port { return s.mul(list(s), s.ints(1, 2, 3, 4)) }},
	})
}
