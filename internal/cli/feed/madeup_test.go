package feed

import (
	"errors"
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/ops/elementwise"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func input(name string, dtype tensor.DType, shape ...int) gt.Def {
	return gt.N(name, graph.Input{Name: name, Desc: graph.Describe(dtype, shape...)})
}

func planOf(t *testing.T, defs ...gt.Def) *streams.Plan {
	t.Helper()
	program, err := gerun.FromGraph(gt.Build(t, defs...)).Compile(t.Context(), gerun.Outputs("y"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program.Plan()
}

func TestMadeUpInputsFitTheModel(t *testing.T) {
	plan := planOf(t, input("x", tensor.Float16, -1, -1, 3), gt.N("y", elementwise.Unary{Fn: elementwise.Neg}, "x"))
	feeds, warnings, err := MakeUp(plan, nil, nil, limit.Limits{})
	if err != nil || feeds["x"].String() != "float16[1,1,3]" || len(warnings) != 1 {
		t.Errorf("got %v, %q, %v", feeds, warnings, err)
	}
	feeds, warnings, err = MakeUp(plan, nil, map[string]tensor.Shape{"x": {2, 5, 3}}, limit.Limits{})
	if err != nil || feeds["x"].String() != "float16[2,5,3]" || len(warnings) != 0 {
		t.Errorf("got %v, %q, %v", feeds, warnings, err)
	}
	for _, c := range []struct {
		name  string
		shape tensor.Shape
		want  error
	}{{"x", tensor.Shape{1, 1, 4}, gerun.ErrInput}, {"z", tensor.Shape{1}, gerun.ErrInput}, {"x", tensor.Shape{1 << 15, 1 << 14, 3}, gerun.ErrLimit}} {
		if _, _, err := MakeUp(plan, nil, map[string]tensor.Shape{c.name: c.shape}, limit.Limits{}); !errors.Is(err, c.want) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}

func TestInputsOfUnknownRankAreAllNamed(t *testing.T) {
	plan := planOf(t, gt.N("a", graph.Input{Name: "a"}), gt.N("b", graph.Input{Name: "b"}), gt.N("y", elementwise.Binary{Fn: elementwise.Add}, "a", "b"))
	_, _, err := MakeUp(plan, nil, nil, limit.Limits{})
	gt.ExpectError(t, err, `"a"`, `"b"`, "--shape")
}

func TestOnlyMadeUpValuesThatSteerAreWarnedOf(t *testing.T) {
	plan := planOf(t, input("n", tensor.Int64), input("x", tensor.Float32, -1), gt.Const[int64]("ten", 10),
		gt.N("p", elementwise.Binary{Fn: elementwise.Less}, "n", "ten"), gt.N("s", graph.Switch{}, "x", "p"),
		gt.N("then", elementwise.Unary{Fn: elementwise.Neg}, "s:1"), gt.N("y", graph.Merge{}, "s", "then"))
	if _, warnings, err := MakeUp(plan, nil, nil, limit.Limits{}); len(warnings) != 1 || !strings.Contains(warnings[0], `"n" steer`) {
		t.Errorf("got %q, %v", warnings, err)
	}
	if _, warnings, err := MakeUp(plan, gerun.Feeds{"n": tensor.Scalar[int64](3)}, nil, limit.Limits{}); len(warnings) > 0 || err != nil {
		t.Errorf("got %q, %v", warnings, err)
	}
}
