package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/variable"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/sink"
	"github.com/gerun/gerun/tensor"
)

var (
	twoResults = []gt.Def{passtest.InputX, gt.N("a", passtest.Negate, "x"), gt.N("pair", graph.Tuple{N: 2}, "x", "a")}
	declared   = []gt.Def{
		passtest.InputX, gt.N("a", passtest.Negate, "x"), gt.N("b", passtest.Negate, "a"), gt.N("check", graph.NoOp{}), gt.N("stray", passtest.Negate, "x"),
		gt.N("second", graph.Retval{Index: 1}, "a", "^check"), gt.N("first", graph.Retval{Index: 0}, "b"),
	}
)

func TestNetOutputEdges(t *testing.T) {
	for name, test := range map[string]struct {
		config Config
		defs   []gt.Def
		want   string
	}{
		"named, in order, one twice": {outputs("pair:1", "a", "pair:1"), twoResults, "NetOutput(pair:1, a, pair:1)"},
		"targets alone":              {Config{Targets: []string{"a", "pair", "a"}}, twoResults, "NetOutput(^a, ^pair)"},
		"target and output":          {Config{Outputs: []string{"a"}, Targets: []string{"a", "pair"}}, twoResults, "NetOutput(a, ^pair)"},
		"leaves":                     {Config{}, twoResults, "NetOutput(pair, pair:1)"},
		"retvals by index":           {Config{}, declared, "NetOutput(b, a, ^check, ^stray)"},
		"named beats declared":       {outputs("x"), declared, "NetOutput(x)"},
		"retval as output":           {outputs("second"), declared, "NetOutput(a, ^check)"},
		"retval as target":           {Config{Outputs: []string{"x"}, Targets: []string{"second"}}, declared, "NetOutput(x, ^a, ^check)"},
	} {
		t.Run(name, func(t *testing.T) {
			g := rewritten(t, test.config, nil, test.defs...)
			gt.Expect(t, g, "NetOutput = "+test.want, "first = none", "second = none")
			before := g.String()
			if err := netOutput(g, &test.config); err != nil || g.String() != before {
				t.Errorf("a second run gave %v and\n%s\nafter\n%s", err, g, before)
			}
		})
	}
}

func TestNetOutputLeavesSaversAndSummariesOut(t *testing.T) {
	g := gt.Build(t, passtest.InputX, gt.N("y", graph.Retval{}, "x"),
		gt.N("save", graph.Unsupported{}, "x"), gt.N("summary", graph.Unsupported{Outputs: 1}, "x"))
	g.Node("save").Origins[0].Op, g.Node("summary").Origins[0].Op = "SaveV2", "ScalarSummary"
	if err := Run(t.Context(), g, verified(Config{})); err != nil {
		t.Fatal(err)
	}
	gt.Expect(t, g, "NetOutput = NetOutput(x)", "save = none", "summary = none")
}

func TestNetOutputErrors(t *testing.T) {
	assigns := []gt.Def{passtest.InputX, gt.N("y", passtest.Negate, "x"), gt.N("v", variable.Variable{Name: "v"}), gt.N("store", variable.AssignVariable{}, "v", "x")}
	twins := []gt.Def{passtest.InputX, gt.N("one", graph.Retval{Index: 3}, "x"), gt.N("two", graph.Retval{Index: 3}, "x")}
	for name, test := range map[string]struct {
		config Config
		defs   []gt.Def
		words  []string
	}{
		"unknown output": {outputs("pairs"), twoResults, []string{`no node "pairs"`, `the nearest are "pair"`}},
		"unknown target": {Config{Targets: []string{"b"}}, twoResults, []string{`target "b"`}},
		"index":          {outputs("pair:2"), twoResults, []string{`"pair"`, "no output 2"}},
		"twin retvals":   {Config{}, twins, []string{`"one"`, `"two"`, "index 3"}},
		"side effect":    {Config{}, assigns, []string{`"store" has a side effect`, `"y", "store"`}},
		"type of no output": {
			Config{Outputs: []string{"a"}, OutputTypes: map[string]tensor.DType{"x": tensor.Int32}}, twoResults, []string{`"x", which is not an output`},
		},
		"blocked int32": {
			Config{OutputTypes: map[string]tensor.DType{"": tensor.Int32}, OutputFormats: map[string]graph.Format{"": graph.NC1HWC0}},
			twoResults, []string{"NC1HWC0 is float16"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			gt.ExpectError(t, netOutput(gt.Build(t, test.defs...), &test.config), test.words...)
		})
	}
}

func TestNetOutputRefreshesAnExistingSink(t *testing.T) {
	g := rewritten(t, outputs("a"), nil, twoResults...)
	g.Node("a").SetDescs(graph.Describe(tensor.Float32, 4))
	if err := netOutput(g, &Config{Outputs: []string{"x"}, Targets: []string{"pair"}}); err != nil {
		t.Fatal(err)
	}
	gt.Expect(t, g, "NetOutput = NetOutput(a, ^pair)")
	if got := g.Sink().Op.(graph.NetOutput).Outputs[0].Desc.String(); got != "float32[4]" {
		t.Errorf("the output is described as %s, want float32[4]", got)
	}
}

func TestNetOutputOfAFunctionRemembersParentIndexes(t *testing.T) {
	sink, err := sink.AddToFunction(gt.Build(t, declared...))
	if err != nil {
		t.Fatal(err)
	}
	for i, output := range sink.Op.(graph.NetOutput).Outputs {
		if output.ParentIndex != i {
			t.Errorf("output %q has the parent index %d, want %d", output.Name, output.ParentIndex, i)
		}
	}
}

func TestNetOutputConverts(t *testing.T) {
	image := opstest.T[float32]([]int{1, 1, 2, 3}, 1, 2, 3, 4, 5, 6)
	blocked := make([]float32, 32)
	copy(blocked, []float32{1, 2, 3})
	copy(blocked[16:], []float32{4, 5, 6})
	half, _ := opstest.T([]int{1, 1, 1, 2, 16}, blocked...).Convert(tensor.Float16)
	type formats = map[string]graph.Format
	for name, test := range map[string]struct {
		config Config
		stated graph.Format
		want   *tensor.Tensor
	}{
		"to NCHW":      {Config{OutputFormats: formats{"": graph.NCHW}}, "", opstest.T[float32]([]int{1, 3, 1, 2}, 1, 4, 2, 5, 3, 6)},
		"from NCHW":    {Config{OutputFormats: formats{"y": graph.NHWC}, Format: graph.NCHW}, "", opstest.T[float32]([]int{1, 2, 3, 1}, 1, 2, 3, 4, 5, 6)},
		"the op knows": {Config{OutputFormats: formats{"": graph.NCHW}}, graph.NCHW, image},
		"blocked":      {Config{OutputFormats: formats{"y": graph.NC1HWC0}}, "", half},
		"one type beats all": {
			Config{OutputTypes: map[string]tensor.DType{"": tensor.Float16, "y": tensor.Int32}}, "", opstest.T[int32](image.Shape(), 1, 2, 3, 4, 5, 6),
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gt.Build(t, passtest.InputX, gt.N("y", graph.Identity{}, "x"))
			g.Node("x").Format = test.stated
			if err := Run(t.Context(), g, verified(test.config)); err != nil {
				t.Fatal(err)
			}
			got, err := interp.Run(t.Context(), g, interp.Feeds{"x": image})
			if err != nil {
				t.Fatal(err)
			}
			opstest.Equal(t, got[0], test.want)
		})
	}
}

func TestAFormatForOneOutputNeedsAnImage(t *testing.T) {
	feeds := interp.Feeds{"x": tensor.Vector[float32](1)}
	all := rewritten(t, Config{Outputs: []string{"x"}, OutputFormats: map[string]graph.Format{"": graph.NCHW}}, nil, passtest.InputX)
	if _, err := interp.Run(t.Context(), all, feeds); err != nil {
		t.Errorf("a format for all outputs should pass a vector by: %v", err)
	}
	one := rewritten(t, Config{Outputs: []string{"x"}, OutputFormats: map[string]graph.Format{"x": graph.NCHW}}, nil, passtest.InputX)
	_, err := interp.Run(t.Context(), one, feeds)
	gt.ExpectError(t, err, `"x"`, "four-dimensional")
}
