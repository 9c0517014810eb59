package gerun_test

import (
	"errors"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/variable"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var sum = []gt.Def{
	gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Int64)}), gt.N("total", graph.Input{Name: "total", Desc: graph.Describe(tensor.Int64)}),
	gt.N("y", elementwise.Binary{Fn: elementwise.Add}, "x", "total"),
}

func compile(t *testing.T, defs []gt.Def, options ...gerun.Option) *gerun.Program {
	t.Helper()
	program, err := gerun.FromGraph(gt.Build(t, defs...)).Compile(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func number(value int64) *tensor.Tensor { return tensor.Scalar(value) }

// first returns the first output of a run that must succeed.
func first(t *testing.T) func(gerun.Results, error) int64 {
	return func(results gerun.Results, err error) int64 {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return op.Value[int64](results.At(0))
	}
}

func TestLoadFSReadsATextGraph(t *testing.T) {
	text := `node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } } node { name: "y" op: "Neg" input: "x" }`
	files := fstest.MapFS{"models/neg.pbtxt": {Data: []byte(text)}, "empty.pb": {}, "cut.pb": {Data: []byte{10, 100, 10}}}
	model, err := gerun.LoadFS(files, "models/neg.pbtxt")
	if err != nil {
		t.Fatal(err)
	}
	program, err := model.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if y := first(t)(program.Run(t.Context(), gerun.Feeds{"x:0": number(3)})); y != -3 {
		t.Errorf("got %d, want -3", y)
	}
	for file, cause := range map[string]string{"empty.pb": "empty", "cut.pb": "truncated", "none.pb": "does not exist"} {
		_, err := gerun.LoadFS(files, file)
		gt.ExpectError(t, err, file, cause)
	}
}

func TestBadFeedsAreInputErrors(t *testing.T) {
	program := compile(t, sum)
	for words, feeds := range map[string]gerun.Feeds{
		`"total" needs a value`:        {"x": number(1)},
		`"z" is not one of the inputs`: {"x": number(1), "total": number(1), "z": number(1)},
		"but is int64[2]":              {"x": tensor.Vector[int64](1, 2), "total": number(1)},
		"two names":                    {"x": number(1), "x:0": number(1), "total": number(1)},
	} {
		_, err := program.Run(t.Context(), feeds)
		gt.ExpectError(t, err, words)
		if !errors.Is(err, gerun.ErrInput) {
			t.Errorf("%v is not an ErrInput", err)
		}
	}
}

func TestResultsAreTheCallersAndIntoFillsBuffers(t *testing.T) {
	program := compile(t, sum, gerun.Outputs("x", "y"), gerun.Bind("total", number(10)))
	x, buffer := number(1), number(0)
	results, err := program.Run(t.Context(), gerun.Feeds{"x": x}, gerun.Into(gerun.Feeds{"y": buffer}))
	if err != nil {
		t.Fatal(err)
	}
	op.Values[int64](x)[0] = 7
	opstest.Equal(t, results.Get("x"), number(1))
	opstest.Equal(t, buffer, number(11))
	if results.Get("y") != buffer {
		t.Error("the result is not the buffer given")
	}
	_, err = program.Run(t.Context(), gerun.Feeds{"x": x}, gerun.Into(gerun.Feeds{"y": tensor.Scalar(false)}))
	if !errors.Is(err, gerun.ErrInput) {
		t.Errorf("a buffer of the wrong type gave %v", err)
	}
}

func TestEachSessionCarriesItsOwnState(t *testing.T) {
	program := compile(t, sum, gerun.Carry("y", "total"))
	fromZeros, fromFeed := program.NewSession(), program.NewSession()
	start := number(100)
	for _, want := range []int64{2, 4, 6} {
		a := first(t)(fromZeros.Run(t.Context(), gerun.Feeds{"x": number(2)}))
		b := first(t)(fromFeed.Run(t.Context(), gerun.Feeds{"x": number(2), "total": start}))
		start = nil
		if a != want || b != 100+want {
			t.Errorf("got %d and %d, want %d and %d", a, b, want, 100+want)
		}
	}
	_, err := gerun.FromGraph(gt.Build(t, sum...)).Compile(t.Context(), gerun.Carry("x", "total"))
	gt.ExpectError(t, err, `cannot carry "x"`)
}

// summing adds the numbers below five, one in each step, to a variable that starts at one.
var summing = []gt.Def{
	gt.Const[int64]("zero", 0), gt.Const[int64]("one", 1), gt.Const[int64]("five", 5),
	gt.N("v", variable.Variable{Name: "v", Desc: graph.Describe(tensor.Int64), Ref: true}), gt.N("it", dataset.Iterator{Name: "it"}),
	gt.N("range", dataset.Dataset{Kind: dataset.RangeDataset, DType: tensor.Int64}, "zero", "five", "one"),
	gt.N("start", dataset.StartIterator{}, "it", "range"), gt.N("reset", variable.AssignVariable{}, "v", "one"),
	gt.N("next", dataset.IteratorGetNext{Descs: []graph.Desc{graph.Describe(tensor.Int64)}}, "it"),
	gt.N("y", elementwise.Binary{Fn: elementwise.Add}, "v", "next"), gt.N("store", variable.AssignVariable{}, "v", "y"),
}

var summingOptions = []gerun.Option{gerun.Outputs("y"), gerun.Targets("store"), gerun.Init("reset", "start")}

func TestStepsEndWithTheDataAndABreakLosesNothing(t *testing.T) {
	session := compile(t, summing, summingOptions...).NewSession()
	var got []int64
	for range 3 {
		for results, err := range session.Steps(t.Context(), nil) {
			got = append(got, first(t)(results, err))
			if len(got)%2 == 0 {
				break
			}
		}
	}
	if want := []int64{1, 2, 4, 7, 11}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	opstest.Equal(t, session.Variables()["v"], number(11))
}

func TestSetVariablesOutlastsTheInitNodes(t *testing.T) {
	session := compile(t, summing, summingOptions...).NewSession()
	gt.ExpectError(t, session.SetVariables(gerun.Feeds{"w": number(1)}), `no variable "w"`)
	gt.ExpectError(t, session.SetVariables(gerun.Feeds{"v": tensor.Scalar(true)}), `"v" must be int64[]`)
	if err := session.SetVariables(gerun.Feeds{"v": number(50)}); err != nil {
		t.Fatal(err)
	}
	if y := first(t)(session.Run(t.Context(), nil)); y != 50 {
		t.Errorf("the first step gave %d, want 50", y)
	}
}
