package gerun_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

const towerWidth = 64

func matrix(rows int, value float32) *tensor.Tensor {
	return op.Must(tensor.Wrap(slices.Repeat([]float32{value}, rows*towerWidth), rows, towerWidth))
}

var freeRows = graph.Describe(tensor.Float32, -1, towerWidth)

// towers gives y, the sum of two chains of products with an activation, a and b, that start from a tensor.
func towers(from string) []gt.Def {
	var defs []gt.Def
	for i, tower := range []string{"a", "b"} {
		last, weights := from, tower+"/weights"
		defs = append(defs, gt.N(weights, graph.Const{Value: matrix(towerWidth, float32(i+1)/towerWidth)}))
		for layer := range 8 {
			product, relu := fmt.Sprintf("%s/product%d", tower, layer), fmt.Sprintf("%s/relu%d", tower, layer)
			defs, last = append(defs, gt.N(product, linear.MatMul{}, last, weights), gt.N(relu, elementwise.Unary{Fn: elementwise.Relu}, product)), relu
		}
	}
	return append(defs, gt.N("y", elementwise.Binary{Fn: elementwise.Add}, "a/relu7", "b/relu7"))
}

var fedTowers = append(towers("x"), gt.N("x", graph.Input{Name: "x", Desc: freeRows}))

// asModel gives each node itself for an origin, as an importer does.
func asModel(t *testing.T, defs []gt.Def) *gerun.Model {
	g := gt.Build(t, defs...)
	for _, n := range g.Nodes() {
		n.Origins = []graph.Origin{n.Origin()}
	}
	return gerun.FromGraph(g)
}

func compileOn(t *testing.T, spec streams.DeviceSpec, defs []gt.Def, options ...gerun.Option) *gerun.Program {
	t.Helper()
	program, err := asModel(t, defs).Compile(t.Context(), append(options, gerun.On(op.Must(streams.NewDevice(spec))))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func expectTowers(t *testing.T, program *gerun.Program, input string, rows int, options ...gerun.RunOption) {
	t.Helper()
	results, err := program.Run(t.Context(), gerun.Feeds{input: matrix(rows, 1)}, options...)
	if err != nil {
		t.Fatal(err)
	}
	if got := op.Values[float32](results.At(0)); !slices.Equal(got, op.Values[float32](matrix(rows, 1+256))) {
		t.Errorf("got %v, want 257 throughout", got[:4])
	}
}

func computeStreams(p *streams.Plan) (count int) {
	for _, s := range p.Streams {
		if s.Kind == streams.ComputeStream {
			count++
		}
	}
	return count
}

// streamOf returns the stream that does the work of one of the model's nodes.
func streamOf(t *testing.T, p *streams.Plan, name string) streams.Stream {
	t.Helper()
	for _, s := range p.Streams {
		for _, task := range s.Tasks {
			if task.Kind == streams.Compute && slices.ContainsFunc(task.Node.Origins, func(o graph.Origin) bool { return o.Name == name }) {
				return s
			}
		}
	}
	t.Fatalf("no task for %s in\n%s", name, p)
	return streams.Stream{}
}

var twoCores = streams.DeviceSpec{Cores: 2}

func TestFreeDimensionsArePlannedForTheFirstRun(t *testing.T) {
	program := compileOn(t, twoCores, fedTowers)
	if _, err := program.Run(t.Context(), gerun.Feeds{"x": number(1)}); err == nil || computeStreams(program.Plan()) != 1 {
		t.Errorf("a bad feed gave the error %v and the plan\n%s", err, program.Plan())
	}
	expectTowers(t, program, "x", 64)
	settled := program.Plan()
	expectTowers(t, program, "x", 1)
	if computeStreams(settled) != 2 || program.Plan() != settled {
		t.Errorf("the first run left the plan\n%s\nand the second\n%s", settled, program.Plan())
	}
	if given := compileOn(t, twoCores, fedTowers, gerun.InputShape("x", 64, towerWidth)).Plan(); given.String() != settled.String() {
		t.Errorf("with the shape given, the plan is\n%s\nand not\n%s", given, settled)
	}
}

func TestADatasetsBatchSizeGuidesThePlanEvenWhenItIsCutOff(t *testing.T) {
	for batch, want := range map[int64]int{1: 1, 64: 2} {
		defs := append(towers("next"),
			gt.N("rows", graph.Const{Value: matrix(3, 1)}), gt.Const("size", batch), gt.Const("drop", false),
			gt.N("slices", dataset.Dataset{Kind: dataset.SliceDataset}, "rows"), gt.N("batches", dataset.Dataset{Kind: dataset.BatchDataset}, "slices", "size", "drop"),
			gt.N("it", dataset.Iterator{Name: "it"}), gt.N("start", dataset.StartIterator{}, "it", "batches"),
			gt.N("next", dataset.IteratorGetNext{Descs: []graph.Desc{freeRows}}, "it"))
		whole, cut := compileOn(t, twoCores, defs, gerun.Outputs("y")), compileOn(t, twoCores, defs, gerun.Outputs("y"), gerun.Inputs("next"))
		if computeStreams(whole.Plan()) != want || computeStreams(cut.Plan()) != want {
			t.Errorf("batches of %d gave\n%s\nand when cut off\n%s", batch, whole.Plan(), cut.Plan())
		}
		expectTowers(t, cut, "next", 5)
	}
}

func TestPinsSurviveFusionAndHoldInsideLoops(t *testing.T) {
	program := compileOn(t, streams.DeviceSpec{Streams: 3}, fedTowers, gerun.Pin("a/relu3", 2), gerun.Pin("a/*", 1), gerun.Pin("b/*", 0))
	expectTowers(t, program, "x", 2)
	for node, want := range map[string]string{"a/product3": "compute/2", "a/product4": "compute/1", "b/relu0": "compute/0"} {
		if got := streamOf(t, program.Plan(), node).Name; got != want {
			t.Errorf("%s is on %s, want %s", node, got, want)
		}
	}
	loop := []gt.Def{
		gt.Input("x", tensor.Int64), gt.Const[int64]("most", 100), gt.N("first", graph.Enter{Frame: "f"}, "x"), gt.N("i", graph.Merge{}, "first", "next"),
		gt.N("more", elementwise.Binary{Fn: elementwise.Less}, "i", "most"), gt.N("s", graph.Switch{}, "i", "more"),
		gt.N("twice", elementwise.Binary{Fn: elementwise.Add}, "s:1", "s:1"), gt.N("next", graph.NextIteration{}, "twice"), gt.N("y", graph.Exit{}, "s"),
	}
	program = compileOn(t, twoCores, loop, gerun.Outputs("y"), gerun.Pin("twice", 1), gerun.Pin("more", 0))
	if y := first(t)(program.Run(t.Context(), gerun.Feeds{"x": number(3)})); y != 192 || streamOf(t, program.Plan(), "twice").Name != "compute/1" {
		t.Errorf("got %d, want 192, from\n%s", y, program.Plan())
	}
}

func TestACutPlanRunsWithCopiesOnItsLinks(t *testing.T) {
	spec, shape := streams.DeviceSpec{Streams: 1, Devices: 2}, gerun.InputShape("x", 64, towerWidth)
	named, even := compileOn(t, spec, fedTowers, shape, gerun.CutAt("a/relu2")), compileOn(t, spec, fedTowers, shape)
	for program, lastOnFirst := range map[*gerun.Program][2]string{named: {"a/product2", "a/product3"}, even: {"a/product7", "b/product0"}} {
		var copied int64
		expectTowers(t, program, "x", 64, gerun.Observe(actors.Observer{Task: func(r actors.TaskRecord) {
			if r.Kind == streams.Copy && r.Plan.Streams[r.Lane].Peer {
				copied += r.Copied
			}
		}}))
		if p := program.Plan(); streamOf(t, p, lastOnFirst[0]).Device != 0 || streamOf(t, p, lastOnFirst[1]).Device != 1 || copied != 64*towerWidth*4 {
			t.Errorf("want a cut between %q and one tensor copied, but got %d bytes in\n%s", lastOnFirst, copied, p)
		}
	}
}

func TestATensorCrossesToADeviceOnce(t *testing.T) {
	defs := append(towers("start"), gt.N("x", graph.Input{Name: "x", Desc: freeRows}), gt.N("start", elementwise.Unary{Fn: elementwise.Abs}, "x"))
	program := compileOn(t, streams.DeviceSpec{Streams: 2, Devices: 2}, defs, gerun.CutAt("start"), gerun.Pin("a/*", 0), gerun.Pin("b/*", 1))
	if expectTowers(t, program, "x", 3); strings.Count(program.Plan().String(), "(MemcpyAsync)") != 1 {
		t.Errorf("want one copy in\n%s", program.Plan())
	}
}

func TestAPlacementThatCannotHoldIsRefused(t *testing.T) {
	on := gerun.On(op.Must(streams.NewDevice(streams.DeviceSpec{Streams: 2, Devices: 3})))
	for cause, option := range map[string]gerun.Option{
		"matches none": gerun.Pin("c/*", 0), "streams are 0 to 1": gerun.Pin("a/*", 2), "count from 0": gerun.Pin("a/*", -1),
		"cannot cut at \"z\"": gerun.CutAt("z"), "not a tensor that a run computes": gerun.CutAt("x"),
		"an earlier cut needs it": gerun.CutAt("a/relu3", "a/relu1"), `"devices": 3`: gerun.CutAt("a/relu1", "a/relu2", "a/relu3"),
	} {
		if _, err := asModel(t, fedTowers).Compile(t.Context(), on, option); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}
