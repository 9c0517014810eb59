// Package passtest helps to test a pass alone.
package passtest

import (
	"testing"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/ops/elementwise"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/passes/internal/sink"
	"github.com/gerun/gerun/tensor"
)

// Pieces that many test graphs have.
var (
	InputX   = gt.Input("x", tensor.Float32)
	InputP   = gt.Input("p", tensor.Bool)
	Negate   = elementwise.Unary{Fn: elementwise.Neg}
	Addition = elementwise.Binary{Fn: elementwise.Add}
)

// Doubling is a loop that doubles x for as long as p says.
var Doubling = []gt.Def{
	InputX, InputP, gt.N("in", graph.Enter{Frame: "f"}, "x"), gt.N("go", graph.Enter{Frame: "f", Invariant: true}, "p"),
	gt.N("m", graph.Merge{}, "in", "next"), gt.N("s", graph.Switch{}, "m", "go"),
	gt.N("twice", Addition, "s:1", "s:1"), gt.N("next", graph.NextIteration{}, "twice"), gt.N("y", graph.Exit{}, "s"),
}

// Sink names a graph's outputs and targets.
type Sink struct{ Outputs, Targets []string }

// Outputs is a Sink without targets.
func Outputs(names ...string) Sink { return Sink{Outputs: names} }

// Apply gives g a sink and runs the passes, up to the first error.
func Apply(t *testing.T, g *graph.Graph, s Sink, limits limit.Limits, passes ...rewrite.Pass) error {
	t.Helper()
	plan := &sink.Plan{}
	if err := plan.AddNamed(g, s.Outputs); err != nil {
		return err
	}
	if err := sink.Finish(g, plan.Build(g), s.Targets); err != nil {
		return err
	}
	env := &rewrite.Env{Context: t.Context(), Limits: limits.OrDefault()}
	for _, pass := range passes {
		if err := pass(g, env); err != nil {
			return err
		}
		gt.Expect(t, g)
	}
	return nil
}

// Rewritten builds a graph, gives it a sink, and runs the passes, verifying after each.
func Rewritten(t *testing.T, s Sink, passes []rewrite.Pass, defs ...gt.Def) *graph.Graph {
	t.Helper()
	g := gt.Build(t, defs...)
	if err := Apply(t, g, s, limit.Limits{}, passes...); err != nil {
		t.Fatal(err)
	}
	return g
}

// Verify is an observer that checks the graph after every pass.
func Verify(_ string, g *graph.Graph, _ time.Duration) error { return g.Verify() }
