package gerun_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func noise(seed int, shape ...int) *tensor.Tensor {
	t, random := op.Must(tensor.New(tensor.Float32, shape...)), rand.New(rand.NewPCG(uint64(seed), 0))
	values := op.Values[float32](t)
	for i := range values {
		values[i] = random.Float32() - 0.5
	}
	return t
}

const features = 32

// encoder is a block of attention over a sequence of any length, with the mean of its results.
var encoder = []gt.Def{
	gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 1, -1, features)}),
	gt.N("wq", graph.Const{Value: noise(1, features, features)}), gt.N("wk", graph.Const{Value: noise(2, features, features)}),
	gt.N("q", linear.MatMul{}, "x", "wq"), gt.N("k", linear.MatMul{}, "x", "wk"),
	gt.N("scores", linear.MatMul{TransposeB: true}, "q", "k"), gt.N("weights", nn.Softmax{Axis: -1}, "scores"),
	gt.N("mixed", linear.MatMul{}, "weights", "x"), gt.N("y", nn.LayerNorm{Axis: -1, Epsilon: 1e-5}, "mixed"),
	gt.N("mean", reduce.Reduce{Kind: reduce.ReduceMean}, "weights"),
}

func sequence(length int) gerun.Feeds { return gerun.Feeds{"x": noise(length, 1, length, features)} }

func onNew(spec streams.DeviceSpec) gerun.Option { return gerun.On(op.Must(streams.NewDevice(spec))) }

func expectSameBits(t *testing.T, what string, got, want gerun.Results) {
	t.Helper()
	for name, w := range want.All() {
		if g := got.Get(name); g == nil || !g.Shape().Equal(w.Shape()) || !bytes.Equal(g.Bytes(), w.Bytes()) {
			t.Errorf("%s: output %s differs", what, name)
		}
	}
}

func TestConcurrentRunsOfDifferentShapesGetWhatTheyWouldAlone(t *testing.T) {
	program := compile(t, encoder)
	alone := map[int]gerun.Results{}
	for length := 1; length < 128; length += 3 {
		alone[length] = op.Must(program.Run(t.Context(), sequence(length)))
	}
	var runs sync.WaitGroup
	for length, want := range alone {
		runs.Go(func() {
			for range 5 {
				got, err := program.Run(t.Context(), sequence(length))
				expectSameBits(t, fmt.Sprintf("length %d, with the error %v", length, err), got, want)
			}
		})
	}
	runs.Wait()
}

func TestMemoryIsBoundedOverEverySequenceLength(t *testing.T) {
	const longest = 512
	if testing.Short() {
		t.Skip("runs on one goroutine, and is slow under the race detector")
	}
	program := compile(t, encoder, onNew(streams.DeviceSpec{Cores: 2}))
	for length := 1; length <= longest; length++ {
		op.Must(program.Run(t.Context(), sequence(length)))
	}
	// Keeping even one matrix of scores for each length would take 171 of the largest.
	const largestScores = longest * longest * 4
	if m := program.Device().Memory(); m.InUse != 0 || m.Peak > 4*largestScores || m.Idle > 2*m.Peak+16<<20 {
		t.Errorf("the device's memory is %+v", m)
	}
}

// products have so few rows that cores may get one each, and so take another path than a single core does.
func products() []gt.Def {
	defs := []gt.Def{gt.Input("x", tensor.Float32), gt.N("w", graph.Const{Value: noise(1, 700, 200)}), gt.N("zero", graph.Const{Value: tensor.Vector[int64](0)})}
	for _, rows := range []int64{1, 2, 3, 5, 7, 9, 13, 25} {
		end, part := fmt.Sprint("end", rows), fmt.Sprint("part", rows)
		defs = append(defs, gt.N(end, graph.Const{Value: tensor.Vector(rows)}), gt.N(part, array.Slice{}, "x", "zero", end),
			gt.N(fmt.Sprint("y", rows), linear.MatMul{}, part, "w"), gt.N(fmt.Sprint("gram", rows), linear.MatMul{TransposeB: true}, part, "x"))
	}
	return defs
}

func TestResultsAreBitIdenticalAtAnyNumberOfCoresAndStreams(t *testing.T) {
	for name, c := range map[string]struct {
		model *gerun.Model
		feeds gerun.Feeds
	}{
		"encoder":  {gerun.FromGraph(gt.Build(t, encoder...)), sequence(301)},
		"products": {gerun.FromGraph(gt.Build(t, products()...)), gerun.Feeds{"x": noise(0, 27, 700)}},
		"digits":   {op.Must(gerun.Load("examples/digits/model.pb")), gerun.Feeds{"image": noise(0, 77, 8, 8, 1)}},
	} {
		run := func(cores, most int) gerun.Results {
			program := op.Must(c.model.Compile(t.Context(), onNew(streams.DeviceSpec{Cores: cores, Streams: most, NoSpin: true})))
			defer program.Close()
			return op.Must(program.Run(t.Context(), c.feeds))
		}
		want := run(1, 1)
		for _, device := range [][2]int{{1, 4}, {2, 1}, {3, 3}, {8, 8}} {
			expectSameBits(t, fmt.Sprintf("%s on %d cores and %d streams", name, device[0], device[1]), run(device[0], device[1]), want)
		}
	}
}

func TestFiveHundredSessionsEachCarryTheirOwnState(t *testing.T) {
	const steps = 10
	program := compile(t, sum, gerun.Carry("y", "total"))
	var sessions sync.WaitGroup
	for id := range int64(500) {
		sessions.Go(func() {
			session := program.NewSession()
			for step := range int64(steps) {
				results, err := session.Run(t.Context(), gerun.Feeds{"x": number(id)})
				if err != nil || op.Value[int64](results.At(0)) != id*(step+1) {
					t.Errorf("session %d went wrong at step %d, with the error %v", id, step, err)
					return
				}
			}
		})
	}
	sessions.Wait()
}

func TestConcurrentStepsOfOneSessionTakeTurns(t *testing.T) {
	const steps = 200
	session := compile(t, sum, gerun.Carry("y", "total")).NewSession()
	totals, failures := make([]int64, steps), make([]error, steps)
	var runs sync.WaitGroup
	for i := range steps {
		runs.Go(func() {
			var results gerun.Results
			results, failures[i] = session.Run(t.Context(), gerun.Feeds{"x": number(1)})
			if failures[i] == nil {
				totals[i] = op.Value[int64](results.At(0))
			}
		})
	}
	runs.Wait()
	slices.Sort(totals)
	if err := errors.Join(failures...); err != nil || totals[0] != 1 || len(slices.Compact(totals)) != steps || totals[steps-1] != steps {
		t.Errorf("want each total from 1 to %d once, got %v and the error %v", steps, totals, err)
	}
}
