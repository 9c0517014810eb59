package interp_test

import (
	"context"
	"errors"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/elementwise"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

var (
	inputX   = gt.Input("x", tensor.Int32)
	negate   = elementwise.Unary{Fn: elementwise.Neg}
	addition = elementwise.Binary{Fn: elementwise.Add}
	less     = elementwise.Binary{Fn: elementwise.Less}
)

func feed(x int32) interp.Feeds { return interp.Feeds{"x": tensor.Scalar(x)} }

func expect(t *testing.T, g *graph.Graph, x int32, output string, want int32) {
	t.Helper()
	got, err := interp.Run(t.Context(), g, feed(x), output)
	if err != nil {
		t.Fatal(err)
	}
	opstest.Equal(t, got[0], tensor.Scalar(want))
}

func TestAMergeTakesItsLiveInputAndSaysWhich(t *testing.T) {
	g := gt.Build(t, inputX, gt.Const[int32]("zero", 0), gt.N("negative", less, "x", "zero"),
		gt.N("s", graph.Switch{}, "x", "negative"), gt.N("negated", negate, "s:1"), gt.N("abs", graph.Merge{}, "s", "negated"))
	expect(t, g, 4, "abs", 4)
	expect(t, g, 4, "abs:1", 0)
	expect(t, g, -3, "abs", 3)
	expect(t, g, -3, "abs:1", 1)
	if _, err := interp.Run(t.Context(), g, feed(4), "negated"); !errors.Is(err, analysis.ErrDeadOutput) {
		t.Errorf("a dead output gave %v", err)
	}
}

// doublingLoop doubles x while it is below 100.
func doublingLoop(t *testing.T) *graph.Graph {
	return gt.Build(t, inputX, gt.Const[int32]("hundred", 100),
		gt.N("enter", graph.Enter{Frame: "f"}, "x"), gt.N("bound", graph.Enter{Frame: "f", Invariant: true}, "hundred"),
		gt.N("value", graph.Merge{}, "enter", "next"), gt.N("more", less, "value", "bound"), gt.N("s", graph.Switch{}, "value", "more"),
		gt.N("twice", addition, "s:1", "s:1"), gt.N("next", graph.NextIteration{}, "twice"), gt.N("y", graph.Exit{}, "s"))
}

func TestBothFormsOfALoop(t *testing.T) {
	arg := gt.N("a", graph.Arg{})
	cond := gt.Build(t, arg, gt.Const[int32]("hundred", 100), gt.N("more", less, "a", "hundred"), gt.N("r", graph.Retval{}, "more"))
	body := gt.Build(t, arg, gt.N("twice", addition, "a", "a"), gt.N("r", graph.Retval{}, "twice"))
	while := graph.While{Cond: graph.NewFunction("cond", cond), Body: graph.NewFunction("body", body)}
	for _, g := range []*graph.Graph{doublingLoop(t), gt.Build(t, inputX, gt.N("y", while, "x"))} {
		expect(t, g, 3, "y", 192)
		expect(t, g, 100, "y", 100)
	}
}

func TestCancellingEndsAnEndlessLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := interp.Run(ctx, doublingLoop(t), feed(0), "y"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestErrorsNameTheNode(t *testing.T) {
	g := gt.Build(t, inputX, gt.Const[float32]("half", 0.5), gt.N("sum", addition, "x", "half"))
	_, err := interp.Run(t.Context(), g, feed(1), "sum")
	gt.ExpectError(t, err, `"sum"`, "float32")
	_, err = interp.Run(t.Context(), g, nil, "sum")
	gt.ExpectError(t, err, `"x"`)
}
