package passes

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/tensor"
)

type passFunc = func(*graph.Graph, *Config) error

// rewritten builds a graph, gives it a sink, and runs the passes, verifying after each.
func rewritten(t *testing.T, c Config, passes []passFunc, defs ...gt.Def) *graph.Graph {
	t.Helper()
	g := gt.Build(t, defs...)
	c.env.Context = t.Context()
	for _, pass := range append([]passFunc{netOutput}, passes...) {
		if err := pass(g, &c); err != nil {
			t.Fatal(err)
		}
		gt.Expect(t, g)
	}
	return g
}

func outputs(names ...string) Config { return Config{Outputs: names} }

// verified has Run verify the graph after every pass.
func verified(c Config) Config {
	c.Observe = passtest.Verify
	return c
}

func TestTableKeepsItsConstraints(t *testing.T) {
	if _, err := new(Config).selected(); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyOptionalPassesCanBeDisabled(t *testing.T) {
	selected, err := (&Config{Disabled: []string{"Simplify"}}).selected()
	if err != nil || slices.ContainsFunc(selected, func(p Pass) bool { return p.Name == "Simplify" }) {
		t.Errorf("Simplify was not left out: %v", err)
	}
	_, err = (&Config{Disabled: []string{"NetOutput"}}).selected()
	gt.ExpectError(t, err, "not an optional pass", "Simplify")
}

func TestUnsupportedNodesMatterOnlyIfNeeded(t *testing.T) {
	defs := []gt.Def{
		passtest.InputX, gt.N("y", passtest.Negate, "x"),
		gt.N("first", graph.Unsupported{Outputs: 1}, "x"), gt.N("second", graph.Unsupported{Outputs: 1}, "first"),
	}
	if err := Run(t.Context(), gt.Build(t, defs...), verified(outputs("y"))); err != nil {
		t.Error(err)
	}
	gt.ExpectError(t, Run(t.Context(), gt.Build(t, defs...), outputs("second")), `"first"`, "unsupported op (and 1 more like it)")
	cut := Config{Outputs: []string{"second"}, Inputs: []string{"second"}}
	if err := Run(t.Context(), gt.Build(t, defs...), verified(cut)); err != nil {
		t.Errorf("feeding the tensor should cut its producers off: %v", err)
	}
}

func TestCutInputs(t *testing.T) {
	defs := []gt.Def{passtest.InputX, gt.N("h", passtest.Negate, "x"), gt.N("d", graph.Input{Name: "d"}, "x"), gt.N("y", passtest.Addition, "h", "d")}
	c := Config{Outputs: []string{"y"}, Inputs: []string{"h:0"}, Bound: map[string]*tensor.Tensor{"x": tensor.Scalar[float32](2)}}
	g := rewritten(t, c, []passFunc{cutAtFeeds, withEnv(lower.Prune)}, defs...)
	gt.Expect(t, g, "y = Add(h/fed, d)", "h = none", "d = Identity(x)", "x = Const()")
	if input := g.Node("h/fed").Op.(graph.Input); input.Name != "h:0" || input.Desc.DType != tensor.Float32 {
		t.Errorf("the cut is %+v, want a float32 input named as it was typed", input)
	}

	for words, c := range map[string]Config{
		"the same tensor":       {Outputs: []string{"y"}, Inputs: []string{"x", "x:0"}},
		"is bound to int32[]":   {Outputs: []string{"y"}, Bound: map[string]*tensor.Tensor{"x": tensor.Scalar[int32](2)}},
		`has no node "missing"`: {Outputs: []string{"y"}, Inputs: []string{"missing"}},
	} {
		gt.ExpectError(t, Run(t.Context(), gt.Build(t, defs...), c), words)
	}
}

func TestBranchesOfSwitchNodesCountAsNesting(t *testing.T) {
	const depth = 5
	defs, value := []gt.Def{passtest.InputX}, "x"
	for i := range depth {
		predicate, gate := fmt.Sprint("p", i), fmt.Sprint("s", i)
		defs, value = append(defs, gt.Input(predicate, tensor.Bool), gt.N(gate, graph.Switch{}, value, predicate)), gate+":1"
	}
	compile := func(nesting int) error {
		return Run(t.Context(), gt.Build(t, defs...), Config{Outputs: []string{value}, Limits: Limits{Nesting: nesting}})
	}
	if err := compile(depth); err != nil {
		t.Error(err)
	}
	gt.ExpectError(t, compile(depth-1), `"s4"`, "--max-nesting")
}
