package lower_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/control"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/variable"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// logged passes its input on, and writes it down with its own tag.
type logged struct {
	Tag int
	log *[]string
}

func (logged) Spec() graph.Spec {
	return graph.Spec{Name: "Logged", Inputs: 1, Outputs: 1, Effect: graph.SideEffect}
}

func (o logged) Run(c *op.Call) error {
	*o.log = append(*o.log, fmt.Sprint(o.Tag, ":", op.Value[int32](c.In(0))))
	c.Set(0, c.In(0))
	return nil
}

func functionFrom(t *testing.T, defs ...gt.Def) *graph.Function {
	t.Helper()
	return graph.NewFunction("f", gt.Build(t, defs...))
}

func expandAll(t *testing.T, c passes.Config, defs ...gt.Def) (*graph.Graph, error) {
	t.Helper()
	g := gt.Build(t, defs...)
	return g, passtest.Apply(t, g, passtest.Outputs(c.Outputs...), limit.Limits(c.Limits), lower.Inline, lower.ControlFlow)
}

func mustExpand(t *testing.T, output string, defs ...gt.Def) *graph.Graph {
	t.Helper()
	g, err := expandAll(t, passes.Config{Outputs: []string{output}}, defs...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func runOnInt(t *testing.T, g *graph.Graph, x int32) []int32 {
	t.Helper()
	outputs, err := interp.Run(t.Context(), g, interp.Feeds{"x": tensor.Scalar(x)})
	if err != nil {
		t.Fatalf("%v in\n%s", err, g)
	}
	var values []int32
	for _, output := range outputs {
		values = append(values, op.Value[int32](output))
	}
	return values
}

func TestInlineGatesEntriesAndJoinsEffects(t *testing.T) {
	f := functionFrom(t,
		gt.N("a", graph.Arg{}), gt.Const("one", int32(1)),
		gt.N("sum", elementwise.Binary{Fn: elementwise.Add}, "a", "one"),
		gt.N("effect", logged{}, "sum"),
		gt.N("r", graph.Retval{}, "a"))
	g := mustExpand(t, "y",
		gt.Input("x", tensor.Int32), gt.N("before", logged{}, "x"),
		gt.N("call", graph.Call{Body: f}, "x", "^before"),
		gt.N("y", graph.Identity{}, "call"))
	gt.Expect(t, g,
		"call/one = Const()", "call/sum = Add(x, call/one, ^before)", "call/effect = Logged(call/sum)",
		"call/effects = NoOp(^call/effect)", "call/result = Identity(x, ^call/effects)", "y = Identity(call/result)", "call = none")
}

func TestInlineKeepsAnEffectThatFeedsAnUnusedArgument(t *testing.T) {
	f := functionFrom(t, gt.N("a", graph.Arg{}), gt.Const("one", int32(1)), gt.N("r", graph.Retval{}, "one"))
	g := mustExpand(t, "call", gt.Input("x", tensor.Int32), gt.N("effect", logged{}, "x"), gt.N("call", graph.Call{Body: f}, "effect"))
	gt.Expect(t, g, "NetOutput = NetOutput(call/result, ^effect)")
}

func TestInlinedCallDiesWithItsInput(t *testing.T) {
	f := functionFrom(t, gt.N("a", graph.Arg{}), gt.Const("seven", int32(7)), gt.N("r", graph.Retval{}, "seven"))
	g := mustExpand(t, "y",
		gt.Input("x", tensor.Int32), gt.N("p", control.Truth{}, "x"), gt.N("switch", graph.Switch{}, "x", "p"),
		gt.N("call", graph.Call{Body: f}, "switch:1"), gt.N("y", graph.Merge{}, "call", "switch"))
	if got := [2]int32{runOnInt(t, g, 0)[0], runOnInt(t, g, 1)[0]}; got != [2]int32{0, 7} {
		t.Errorf("got %v, want 0 and 7", got)
	}
}

func TestInlineGivesEachCopyOfALoopItsOwnFrame(t *testing.T) {
	f := functionFrom(t,
		gt.N("a", graph.Arg{}), gt.N("enter", graph.Enter{Frame: "loop"}, "a"), gt.N("merge", graph.Merge{}, "enter", "next"),
		gt.Const("ten", int32(10)), gt.N("less", elementwise.Binary{Fn: elementwise.Less}, "merge", "ten"), gt.N("switch", graph.Switch{}, "merge", "less"),
		gt.N("twice", elementwise.Binary{Fn: elementwise.Add}, "switch:1", "switch:1"), gt.N("next", graph.NextIteration{}, "twice"),
		gt.N("exit", graph.Exit{}, "switch"), gt.N("r", graph.Retval{}, "exit"))
	g := mustExpand(t, "second",
		gt.Input("x", tensor.Int32), gt.N("first", graph.Call{Body: f}, "x"), gt.N("second", graph.Call{Body: f}, "first"))
	if got := runOnInt(t, g, 3)[0]; got != 12 {
		t.Errorf("got %d, want 12", got)
	}
}

func TestLoweredLoopHasNoMergeForAnInvariant(t *testing.T) {
	args := []gt.Def{gt.N("i", graph.Arg{}), gt.N("n", graph.Arg{Index: 1})}
	loop := graph.While{
		Cond: functionFrom(t, append(args, gt.N("less", elementwise.Binary{Fn: elementwise.Less}, "i", "n"), gt.N("r", graph.Retval{}, "less"))...),
		Body: functionFrom(t, append(args,
			gt.N("step", elementwise.Binary{Fn: elementwise.Div}, "n", "n"), gt.N("sum", elementwise.Binary{Fn: elementwise.Add}, "i", "step"), gt.N("same", graph.Identity{}, "n"),
			gt.N("r0", graph.Retval{}, "sum"), gt.N("r1", graph.Retval{Index: 1}, "same"))...),
	}
	g := mustExpand(t, "y",
		gt.Input("x", tensor.Int32), gt.Const("zero", int32(0)), gt.N("loop", loop, "zero", "x"), gt.N("y", elementwise.Binary{Fn: elementwise.Add}, "loop", "loop:1"))
	gt.Expect(t, g, "loop/unchanged = Identity(x, ^loop/exit)", "loop/merge = Merge(loop/enter, loop/next)")
	if merges := graph.NodesOf[graph.Merge](g); len(merges) != 1 {
		t.Errorf("%d merges in\n%s", len(merges), g)
	}
	if controls := g.Node("loop/body/step").Controls(); len(controls) != 1 || controls[0].Name() != "loop/body/pivot" {
		t.Errorf("a node that reads only invariants is not tied to the pivot in\n%s", g)
	}
	if got := runOnInt(t, g, 5)[0]; got != 10 {
		t.Errorf("got %d, want 10", got)
	}
}

func TestLoweredCaseTakesItsLastBranchOutOfRange(t *testing.T) {
	var branches []*graph.Function
	for i := range int32(3) {
		branches = append(branches, functionFrom(t, gt.Const("c", 10*i), gt.N("r", graph.Retval{}, "c")))
	}
	g := mustExpand(t, "case", gt.Input("x", tensor.Int32), gt.N("case", graph.Case{Branches: branches}, "x"))
	if merge := g.Sink().In(0).Node; merge.Op != (graph.Merge{MultiBatch: true}) {
		t.Errorf("the result is %s", merge)
	}
	for index, want := range map[int32]int32{-1: 20, 0: 0, 1: 10, 2: 20, 3: 20} {
		if got := runOnInt(t, g, index)[0]; got != want {
			t.Errorf("index %d gives %d, want %d", index, got, want)
		}
	}
}

func TestExpansionIsRefusedBeforeItStarts(t *testing.T) {
	f := functionFrom(t, gt.N("a", graph.Arg{}), gt.N("r", graph.Retval{}, "a"))
	for range 70 {
		call := graph.Call{Body: f}
		f = functionFrom(t, gt.N("a", graph.Arg{}), gt.N("b", call, "a"), gt.N("c", call, "b"), gt.N("r", graph.Retval{}, "c"))
	}
	for word, limits := range map[string]passes.Limits{"nodes": {}, "nesting": {Nesting: 10}} {
		g, err := expandAll(t, passes.Config{Outputs: []string{"y"}, Limits: limits}, gt.Input("x", tensor.Int32), gt.N("y", graph.Call{Body: f}, "x"))
		gt.ExpectError(t, err, word)
		if !errors.Is(err, limit.ErrExceeded) || g.Len() != 3 {
			t.Errorf("got %v and %d nodes", err, g.Len())
		}
	}
}

// programMaker makes random nests of calls, branches and loops, whose effects are chained by control edges as TensorFlow chains them.
type programMaker struct {
	*rand.Rand
	log  *[]string
	tags int
}

// fill adds steps to g and returns the values that it has then, and its last effect.
func (m *programMaker) fill(g *graph.Graph, values []graph.Port, depth int) ([]graph.Port, []*graph.Node) {
	constant := func(v int) graph.Port { return g.Add("c", graph.Const{Value: tensor.Scalar(int32(v))}).Out(0) }
	values = append(values, constant(m.IntN(3)))
	pick := func() graph.Port { return values[m.IntN(len(values))] }
	branch := func() *graph.Function { return m.function(2, depth-1, m.anyResults) }
	var last []*graph.Node
	for range m.IntN(5) {
		var n *graph.Node
		switch kind := m.IntN(2 + 4*min(depth, 1)); kind {
		case 0:
			n = g.Add("sub", elementwise.Binary{Fn: elementwise.Sub}, pick(), pick())
		case 1:
			m.tags++
			n = g.Add("log", logged{m.tags, m.log}, pick())
		case 2:
			n = g.Add("call", graph.Call{Body: branch()}, pick(), pick())
		case 3:
			n = g.Add("if", graph.If{Then: branch(), Else: branch()}, g.Add("p", control.Truth{}, pick()).Out(0), pick(), pick())
		case 4:
			n = g.Add("case", graph.Case{Branches: []*graph.Function{branch(), branch(), branch()}}, pick(), pick(), pick())
		default:
			n = g.Add("while", m.loop(depth-1), constant(m.IntN(3)), pick(), pick())
		}
		if rewrite.ChangesState(n) {
			last = []*graph.Node{n.AddControl(last...)}
		}
		values = append(values, n.Outs()...)
	}
	return values, last
}

func (m *programMaker) function(args, depth int, results func(*graph.Graph, []graph.Port) []graph.Port) *graph.Function {
	g := graph.New()
	var values []graph.Port
	for i := range args {
		values = append(values, g.Add("arg", graph.Arg{Index: i}).Out(0))
	}
	values, _ = m.fill(g, values, depth)
	for i, p := range results(g, values) {
		g.Add("retval", graph.Retval{Index: i}, p)
	}
	return graph.NewFunction("f", g)
}

func (m *programMaker) anyResults(_ *graph.Graph, values []graph.Port) []graph.Port {
	return []graph.Port{values[m.IntN(len(values))], values[m.IntN(len(values))]}
}

// loop counts its first variable down to zero.
func (m *programMaker) loop(depth int) graph.While {
	return graph.While{
		Cond: m.function(3, depth, func(g *graph.Graph, values []graph.Port) []graph.Port {
			return g.Add("more", control.Truth{}, values[0]).Outs()
		}),
		Body: m.function(3, depth, func(g *graph.Graph, values []graph.Port) []graph.Port {
			one := g.Add("one", graph.Const{Value: tensor.Scalar(int32(1))})
			return append(g.Add("fewer", elementwise.Binary{Fn: elementwise.Sub}, values[0], one.Out(0)).Outs(), m.anyResults(g, values)...)
		}),
	}
}

func TestExpandedProgramsDoWhatTheOriginalsDo(t *testing.T) {
	var log []string
	for program := range uint64(80) {
		m := programMaker{Rand: rand.New(rand.NewPCG(program, seed.Value())), log: &log}
		g := gt.Build(t, gt.Input("x", tensor.Int32))
		values, last := m.fill(g, g.Node("x").Outs(), 3)
		g.Add("NetOutput", graph.NetOutput{Outputs: make([]graph.Output, 1)}, values[len(values)-1]).AddControl(last...)
		g.Prune(g.Sink())
		observe := func(g *graph.Graph) (seen []string) {
			for x := range int32(3) {
				log = nil
				result := fmt.Sprint(runOnInt(t, g, x))
				seen = append(append(seen, log...), result)
			}
			return seen
		}
		want, compiled := observe(g), g.Clone()
		check := func(stage string, g *graph.Graph, err error) {
			if err != nil {
				t.Fatalf("program %d, %s: %v", program, stage, err)
			}
			if got := observe(g); !slices.Equal(got, want) {
				t.Fatalf("program %d, %s: got %v, want %v, from\n%s", program, stage, got, want, g)
			}
		}
		check("inlined", g, lower.Inline(g, &rewrite.Env{Limits: limit.Default}))
		check("lowered", g, lower.ControlFlow(g, &rewrite.Env{Limits: limit.Default}))
		check("after all passes", compiled, passes.Run(t.Context(), compiled, passes.Config{}))
		if slices.ContainsFunc(g.Nodes(), func(n *graph.Node) bool { return n.Functions() != nil }) {
			t.Fatalf("program %d: functions remain in\n%s", program, g)
		}
	}
}

func TestLoopWithOnlyInvariantsTurnsOnItsState(t *testing.T) {
	cond := functionFrom(t, gt.N("v", graph.Arg{}), gt.N("read", variable.ReadVariable{}, "v"), gt.N("more", control.Truth{}, "read"), gt.N("r", graph.Retval{}, "more"))
	body := functionFrom(t,
		gt.N("v", graph.Arg{}), gt.Const("one", int32(1)), gt.N("count", variable.UpdateVariable{How: indexing.UpdateSub}, "v", "one"), gt.N("r", graph.Retval{}, "v"))
	g := mustExpand(t, "y",
		gt.Input("x", tensor.Int32), gt.N("v", variable.Variable{Name: "v"}), gt.N("set", variable.AssignVariable{}, "v", "x"),
		gt.N("loop", graph.While{Cond: cond, Body: body}, "v", "^set"), gt.N("y", variable.ReadVariable{}, "loop"))
	if got := runOnInt(t, g, 4)[0]; got != 0 {
		t.Errorf("got %d, want 0", got)
	}
}

func compiled(t *testing.T, outputs []string, defs ...gt.Def) *graph.Graph {
	t.Helper()
	g := gt.Build(t, defs...)
	if err := passes.Run(t.Context(), g, passes.Config{Outputs: outputs, Observe: passtest.Verify}); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestAnEdgeThatOnlyOrdersIsKeptAndCarriesNoDeadness(t *testing.T) {
	var log []string
	g := compiled(t, []string{"y", "z"},
		gt.Input("x", tensor.Int32), gt.N("p", control.Truth{}, "x"), gt.N("switch", graph.Switch{}, "x", "p"),
		gt.N("effect", logged{log: &log}, "switch:1"), gt.N("done", graph.NoOp{}, "~effect"),
		gt.N("y", elementwise.Unary{Fn: elementwise.Neg}, "x", "^done"),
		gt.N("same", graph.Identity{}, "x", "~effect"), gt.N("z", elementwise.Unary{Fn: elementwise.Abs}, "same"))
	if got := runOnInt(t, g, 0); !slices.Equal(got, []int32{0, 0}) {
		t.Errorf("got %v without the branch", got)
	}
	for _, output := range g.Sink().Inputs() {
		if !graph.Ancestors(output.Node)[g.Node("effect")] {
			t.Errorf("%s no longer waits for the effect, in\n%s", output, g)
		}
	}
}
