package passes

import (
	"slices"
	"testing"
	"time"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/builtin"
	"github.com/gerun/gerun/tensor"
)

func negation(t *testing.T) *graph.Graph {
	x := gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 3)})
	return gt.Build(t, x, gt.N("y", op.Must(builtin.New(builtin.Unary{Name: "Neg"})), "x"))
}

func doNothing(*graph.Graph, *Config) error { return nil }

func TestACustomPassRunsWhereItAsksTo(t *testing.T) {
	var ran []string
	config := Config{
		Custom: []Pass{
			{Name: "A", Run: doNothing}, {Name: "First", Run: doNothing, Before: []string{"NetOutput"}}, {Name: "B", Run: doNothing, After: []string{"Prune"}},
			{Name: "Late", Run: doNothing, After: []string{"FuseLinear"}}, {Name: "Later", Run: doNothing, After: []string{"FuseLinear"}},
		},
		Observe: func(pass string, _ *graph.Graph, _ time.Duration) error {
			ran = append(ran, pass)
			return nil
		},
	}
	op.Check(Run(t.Context(), negation(t), config))
	for _, want := range [][]string{{"First", "NetOutput"}, {"A", "B", "CheckSupport"}, {"FuseLinear", "Late", "Later"}} {
		if at := slices.Index(ran, want[0]); at < 0 || !slices.Equal(ran[at:at+len(want)], want) {
			t.Errorf("want %q in a row among %q", want, ran)
		}
	}
	for cause, pass := range map[string]Pass{
		"cannot come after Prune and before NetOutput": {Name: "Mine", After: []string{"Prune"}, Before: []string{"NetOutput"}},
		"no such pass": {Name: "Mine", After: []string{"Pruning"}},
	} {
		gt.ExpectError(t, Run(t.Context(), negation(t), Config{Custom: []Pass{pass}}), "Mine", cause)
	}
}

func TestWhatACustomPassBreaksHasItsName(t *testing.T) {
	for cause, edit := range map[string]func(g *graph.Graph){
		"takes 1 inputs":        func(g *graph.Graph) { g.Node("y").SetInputs() },
		"not in the graph":      func(g *graph.Graph) { g.Remove(g.Node("x")) },
		"no sink":               func(g *graph.Graph) { g.Remove(g.Sink()) },
		"cycle":                 func(g *graph.Graph) { g.Node("y").AddControl(g.Sink()) },
		"outside every loop":    func(g *graph.Graph) { g.Node("y").Op = graph.Exit{} },
		"the pass that lowers":  func(g *graph.Graph) { g.Add("s", graph.Switch{}, g.Node("x").Out(0), g.Node("x").Out(0)) },
		"panicked: out of luck": func(*graph.Graph) { panic("out of luck") },
	} {
		mine := Pass{Name: "Mine", Run: func(g *graph.Graph, _ *Config) error {
			edit(g)
			return nil
		}}
		gt.ExpectError(t, Run(t.Context(), negation(t), Config{Custom: []Pass{mine}}), "pass Mine", cause)
	}
}

func TestACustomPassReadsAndBuildsOpsWhoseShapesAreThenKnown(t *testing.T) {
	negToSub := Pass{Name: "NegToSub", After: []string{"FuseLinear"}, Run: func(g *graph.Graph, _ *Config) error {
		for _, n := range g.Nodes() {
			if builtin.Describe(n.Op) == (builtin.Unary{Name: "Neg"}) {
				zero := g.Add("zero", graph.Const{Value: tensor.Scalar[float32](0)})
				g.Replace(n, g.Add("difference", op.Must(builtin.New(builtin.Binary{Name: "Sub"})), zero.Out(0), n.In(0)))
			}
		}
		return nil
	}}
	g := negation(t)
	op.Check(Run(t.Context(), g, Config{Custom: []Pass{negToSub}}))
	if y := g.Sink().In(0); y.Node.Op.Spec().Name != "Sub" || y.Desc().String() != "float32[3]" {
		t.Errorf("got\n%s", g)
	}
}
