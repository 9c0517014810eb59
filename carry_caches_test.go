package gerun_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

const cacheHeads, headSize = 2, 64

// attentionLayer has two heads of queries for each of its cache's, which serves as both keys and values.
var attentionLayer = []gt.Def{
	gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, -1, cacheHeads, -1, headSize)}),
	gt.N("q", graph.Input{Name: "q", Desc: graph.Describe(tensor.Float32, -1, 2*cacheHeads, -1, headSize)}),
	gt.N("past", graph.Input{Name: "past", Desc: graph.Describe(tensor.Float32, -1, cacheHeads, -1, headSize)}),
	gt.Const[int64]("heads", 1), gt.Const[int64]("length", 2), gt.N("pairs", graph.Const{Value: tensor.Vector[int64](0, 0, 1, 1)}),
	gt.N("present", array.Concat{}, "past", "x", "length"),
	gt.N("shared", indexing.Gather{}, "present", "pairs", "heads"),
	gt.N("scores", linear.MatMul{TransposeB: true}, "q", "shared"),
	gt.N("weights", nn.Softmax{Axis: -1}, "scores"),
	gt.N("y", linear.MatMul{}, "weights", "shared"),
	gt.N("negated", elementwise.Unary{Fn: elementwise.Neg}, "present"),
}

func randomHeads(r *rand.Rand, heads, length int) *tensor.Tensor {
	values := make([]float32, 2*heads*length*headSize)
	for i := range values {
		values[i] = r.Float32() - 0.5
	}
	return must(tensor.Wrap(values, 2, heads, length, headSize))
}

func randomTokens(r *rand.Rand, length int) gerun.Feeds {
	return gerun.Feeds{"x": randomHeads(r, cacheHeads, length), "q": randomHeads(r, 2*cacheHeads, length)}
}

func TestACarriedCacheGivesWhatAFedOneDoes(t *testing.T) {
	plain := compile(t, attentionLayer, gerun.Outputs("y", "present", "negated"), gerun.DisablePasses("FuseDecoder", "FuseAttention"))
	for name, options := range map[string][]gerun.Option{
		"as state":            {gerun.Outputs("y"), gerun.CarryState("present", "past")},
		"returned":            {gerun.Outputs("y", "present"), gerun.Carry("present", "past")},
		"read by another op":  {gerun.Outputs("y", "negated"), gerun.CarryState("present", "past")},
		"with no pass at all": {gerun.Outputs("y"), gerun.CarryState("present", "past"), gerun.KeepValues()},
	} {
		t.Run(name, func(t *testing.T) {
			r, session := rand.New(rand.NewPCG(1, 2)), compile(t, attentionLayer, options...).NewSession()
			past := randomHeads(r, cacheHeads, 0)
			for step, length := range []int{20, 1, 1, 40, 30, 1, 3, 1} {
				feeds := randomTokens(r, length)
				switch step {
				case 2: // a step that fails after it has appended changes nothing
					if _, err := session.Run(t.Context(), gerun.Feeds{"x": feeds["x"], "q": must(tensor.New(tensor.Float32, 3, 2*cacheHeads, 1, headSize))}); err == nil {
						t.Fatal("three sequences attended to two")
					}
				case 6:
					past = randomHeads(r, cacheHeads, 5)
					fallthrough
				case 0:
					feeds["past"] = past
				}
				got := must(session.Run(t.Context(), feeds))
				feeds["past"] = past
				want := must(plain.Run(t.Context(), feeds))
				for output, value := range got.All() {
					opstest.Equal(t, value, want.Get(output))
					clear(value.Bytes()) // which is the caller's right
				}
				clear(past.Bytes())
				past = want.Get("present")
			}
		})
	}
}

func TestACarriedCacheMakesNoGarbage(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	session := compile(t, attentionLayer, gerun.Outputs("y"), gerun.CarryState("present", "past")).NewSession()
	prompt, token := randomTokens(r, 1), randomTokens(r, 1)
	prompt["x"] = randomHeads(r, cacheHeads, 1000)
	must(session.Run(t.Context(), prompt))
	var garbage []uint64
	for range 9 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(session.Run(t.Context(), token))
		runtime.ReadMemStats(&after)
		garbage = append(garbage, after.TotalAlloc-before.TotalAlloc)
	}
	if size := uint64(len(prompt["x"].Bytes())); slices.Min(garbage) > size/20 {
		t.Errorf("with a cache of %d bytes, the tokens allocated %v", size, garbage)
	}
}
