package gerun_test

import (
	"slices"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

func TestAFeedReplacesWhatIsCarried(t *testing.T) {
	session := compile(t, sum, gerun.Carry("y", "total")).NewSession()
	var got []int64
	for _, feeds := range []gerun.Feeds{{"x": number(2)}, {"x": number(2), "total": number(100)}, {"x": number(2)}} {
		got = append(got, first(t)(session.Run(t.Context(), feeds)))
	}
	if want := []int64{2, 102, 104}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAStartValueMayComeWithEveryRun(t *testing.T) {
	session := compile(t, sum, gerun.Carry("y", "total")).NewSession()
	var got []int64
	for _, total := range []*tensor.Tensor{number(100), number(100), number(100), number(7), nil, number(7)} {
		feeds := gerun.Feeds{"x": number(1)}
		if total != nil {
			feeds["total"] = total
		}
		got = append(got, first(t)(session.Run(t.Context(), feeds)))
	}
	if want := []int64{101, 102, 103, 8, 9, 8}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASeriesOfStepsFeedsACarriedInputOnce(t *testing.T) {
	program, start := compile(t, sum, gerun.Carry("y", "total")), gerun.Feeds{"total": number(100)}
	var got []int64
	for results, err := range program.NewSession().Steps(t.Context(), gerun.Feeds{"x": number(2), "total": number(100)}) {
		got = append(got, first(t)(results, err))
		if len(got) == 2 {
			break
		}
	}
	batches := func(yield func(gerun.Feeds, error) bool) {
		_ = yield(gerun.Feeds{"x": number(1)}, nil) && yield(gerun.Feeds{"x": number(5)}, nil)
	}
	for results, err := range program.NewSession().Map(t.Context(), start, batches) {
		got = append(got, first(t)(results, err))
	}
	if want := []int64{102, 104, 101, 106}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// history appends a column to a table of any number of rows, and returns that table as seen.
var history = []gt.Def{
	gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Int64, -1, 1)}),
	gt.N("past.0", graph.Input{Name: "past.0", Desc: graph.Describe(tensor.Int64, -1, -1)}),
	gt.Const[int64]("axis", 1),
	gt.N("present.0", array.Concat{}, "past.0", "x", "axis"),
	gt.N("seen", graph.Identity{}, "present.0"),
}

func TestStateIsCarriedByPatternAndNotReturned(t *testing.T) {
	session := compile(t, history, gerun.Outputs("present.0", "seen"), gerun.CarryState("present.*", "past.*")).NewSession()
	expectStep(t, session, gerun.Feeds{"x": must(tensor.Wrap([]int64{1, 2}, 2, 1))}, gerun.Feeds{"seen": must(tensor.Wrap([]int64{1, 2}, 2, 1))})
	results := must(session.Run(t.Context(), gerun.Feeds{"x": must(tensor.Wrap([]int64{3, 4}, 2, 1))}))
	if got := must(tensor.Data[int64](results.At(0))); results.Len() != 1 || !slices.Equal(got, []int64{1, 3, 2, 4}) {
		t.Errorf("got %d results, and the first is %v", results.Len(), got)
	}
	for pattern, want := range map[[2]string]string{
		{"future.*", "past.*"}: "matches none", {"present.*", "past.0"}: "one *", {"present.*", "gone.*"}: `cannot carry to "gone.0"`,
	} {
		_, err := gerun.FromGraph(gt.Build(t, history...)).Compile(t.Context(), gerun.Outputs("present.0"), gerun.CarryState(pattern[0], pattern[1]))
		gt.ExpectError(t, err, want)
	}
}
