package streams_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/plan"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// work is an op that claims a cost.
type work struct{ flops float64 }

func (work) Spec() graph.Spec {
	return graph.Spec{Name: "Work", Inputs: 1, Optional: graph.Many, Outputs: 1, Effect: graph.Stateful}
}
func (o work) Cost(_, _ []graph.Desc) float64 { return o.flops }
func (work) Run(c *op.Call) error {
	c.Set(0, c.In(0))
	return nil
}

var (
	light, heavy = work{100}, work{1e9}
	x            = gt.Input("x", tensor.Float32)
)

func build(t *testing.T, mostStreams int, defs ...gt.Def) *plan.Plan {
	t.Helper()
	g := gt.Build(t, defs...)
	if err := passes.Run(t.Context(), g, passes.Config{Outputs: []string{"y"}}); err != nil {
		t.Fatal(err)
	}
	device, _ := streams.NewDevice(streams.DeviceSpec{Streams: mostStreams})
	p, err := streams.Build(t.Context(), g, device)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Of(p.Executable)
}

func taskOf(p *plan.Plan, name string) (stream, at int) {
	for i, s := range p.Streams {
		if at := slices.IndexFunc(s.Tasks, func(task plan.Task) bool { return task.Node != nil && task.Node.Name == name }); at >= 0 {
			return i, at
		}
	}
	return -1, -1
}

func TestIndependentWorkGetsAStreamOnlyIfItPays(t *testing.T) {
	for _, test := range []struct {
		side       work
		most, want int
	}{{heavy, 4, 3}, {heavy, 2, 2}, {heavy, 1, 1}, {light, 4, 1}} {
		p := build(t, test.most, x, gt.N("a", test.side, "x"), gt.N("b", test.side, "x"), gt.N("c", test.side, "x"), gt.N("y", light, "a", "b", "c"))
		if len(p.Streams) != test.want {
			t.Errorf("%+v gave\n%s", test, p)
		}
	}
}

func TestEventsThatOthersImplyAreDropped(t *testing.T) {
	p := build(t, 2, x, gt.N("a", work{3e9}, "x"), gt.N("b1", heavy, "x"), gt.N("b2", light, "b1"),
		gt.N("first", light, "a", "b2", "^b1"), gt.N("y", light, "first", "b2", "^b1"))
	if len(p.Events) != 1 || p.Events[0].Name != "b2" {
		t.Errorf("want one event, for b2, in\n%s", p)
	}
}

func TestOnlyTheLastReaderMayOverwriteABuffer(t *testing.T) {
	p := build(t, 1, x, gt.N("a", light, "x"), gt.N("b", light, "a"), gt.N("c", light, "b", "b"), gt.N("y", light, "c", "a"))
	for name, want := range map[string]uint64{"b": 0, "c": 0, "y": 0b11} {
		if _, at := taskOf(p, name); p.Streams[0].Tasks[at].Spent != want {
			t.Errorf("%s may overwrite the inputs %b, want %b", name, p.Streams[0].Tasks[at].Spent, want)
		}
	}
}

func TestOneJumpPassesABranchOfAnySize(t *testing.T) {
	defs := []gt.Def{x, gt.Input("p", tensor.Bool), gt.N("s", graph.Switch{}, "x", "p"), gt.N("n0", light, "s:1"), gt.N("outer", light, "x")}
	for i := range 100 {
		defs = append(defs, gt.N(fmt.Sprint("n", i+1), light, fmt.Sprint("n", i), "outer"))
	}
	p := build(t, 2, append(defs, gt.N("y", graph.Merge{}, "s", "n100"))...)
	stream, first := taskOf(p, "n0")
	_, last := taskOf(p, "n100")
	if skip := p.Streams[stream].Tasks[first-1]; skip.Kind != plan.Skip || skip.Target != last+1 || len(skip.Abandon) > 2 {
		t.Errorf("want one jump from before n0 to after n100 in\n%s", p)
	}
}

func TestAnIteratorHasItsThreeStreams(t *testing.T) {
	p := build(t, 1, gt.N("it", dataset.Iterator{Name: "it"}), gt.N("next", dataset.IteratorGetNext{Descs: make([]graph.Desc, 1)}, "it"), gt.N("y", light, "next"))
	var kinds []string
	for _, s := range p.Streams {
		kinds = append(kinds, string(s.Kind))
	}
	if slices.Sort(kinds); strings.Join(kinds, " ") != "compute copy end fetch" || !p.Ends {
		t.Errorf("got\n%s", p)
	}
}

func TestBuildNeedsThePasses(t *testing.T) {
	device, _ := streams.NewDevice(streams.DeviceSpec{})
	_, err := streams.Build(t.Context(), gt.Build(t, x), device)
	gt.ExpectError(t, err, "no sink")
	_, err = streams.Build(t.Context(), gt.Build(t, x, gt.N("s", graph.Switch{}, "x", "x"), gt.N("sink", graph.NetOutput{}, "^s")), device)
	gt.ExpectError(t, err, `"s"`, "no pass has lowered it")
}

func kindsOn(p *plan.Plan, stream int) (kinds []plan.TaskKind) {
	for _, task := range p.Streams[stream].Tasks {
		kinds = append(kinds, task.Kind)
	}
	return kinds
}

func TestTheLongestPathIsScheduledFirst(t *testing.T) {
	p := build(t, 2, x, gt.N("a", heavy, "x"), gt.N("b", heavy, "x"), gt.N("long", work{2e9}, "x"), gt.N("y", light, "a", "b", "long"))
	a, _ := taskOf(p, "a")
	b, _ := taskOf(p, "b")
	if long, _ := taskOf(p, "long"); a != b || a == long {
		t.Errorf("want a and b on one stream, and long on the other, in\n%s", p)
	}
}

func TestABranchOnAnotherStreamSendsItsValueToTheMerger(t *testing.T) {
	p := build(t, 2, x, gt.Input("p", tensor.Bool), gt.N("s", graph.Switch{}, "x", "p"),
		gt.N("a", heavy, "s:1"), gt.N("b", heavy, "s:1"), gt.N("ma", graph.Merge{}, "s", "a"), gt.N("mb", graph.Merge{}, "s", "b"), gt.N("y", light, "ma", "mb"))
	if len(p.Streams) != 2 || len(p.Joins) != 1 || p.Joins[0].Parts != 2 || !slices.Contains(kindsOn(p, 1-p.Joins[0].Stream), plan.Contribute) {
		t.Errorf("want one join of two streams in\n%s", p)
	}
}

func TestALoopGetsASecondStreamOnlyIfItPays(t *testing.T) {
	for side, want := range map[work]int{heavy: 2, light: 1} {
		p := build(t, 2, x, gt.N("first", graph.Enter{Frame: "f"}, "x"), gt.N("i", graph.Merge{}, "first", "next"), gt.N("more", light, "i"),
			gt.N("s", graph.Switch{}, "i", "more"), gt.N("a", side, "s:1"), gt.N("b", side, "s:1"), gt.N("both", light, "a", "b"),
			gt.N("next", graph.NextIteration{}, "both"), gt.N("y", graph.Exit{}, "s"))
		if len(p.Streams) != want || !slices.Contains(kindsOn(p, want-1), plan.EndLoop) {
			t.Errorf("want the loop on %d streams in\n%s", want, p)
		}
	}
}
