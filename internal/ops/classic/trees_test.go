package classic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var awkward = []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, math.SmallestNonzeroFloat64, 0.1, 1, 2, 1e300, math.Inf(1), math.NaN()}

func outcome(x, value float64) TreeTest {
	switch {
	case x < value:
		return TreeLess
	case x == value:
		return TreeEqual
	case x > value:
		return TreeGreater
	default:
		return TreeMissing
	}
}

// stump is a tree of one node, which scores 1 where its test is true.
func stump(test TreeTest, value float64, sets ...[]float64) Forest {
	return Forest{
		Roots: []TreeLink{0}, Nodes: []TreeNode{{Value: value, Test: test, Next: [2]TreeLink{^0, ^1}}},
		Leaves: [][]TreeVote{nil, {{Weight: 1}}}, Sets: sets, Targets: 1,
	}
}

// plainScores walks each tree as its definition says.
func plainScores(f Forest, row []float64) []float64 {
	votes, scores := make([][]float64, f.Targets), make([]float64, f.Targets)
	for _, at := range f.Roots {
		for at >= 0 {
			n := f.Nodes[at]
			x := row[n.Feature]
			result := outcome(x, n.Value)
			if n.Test&TreeInSet != 0 && !math.IsNaN(x) {
				result = map[bool]TreeTest{true: TreeEqual, false: TreeLess}[slices.Contains(f.Sets[int(n.Value)], x)]
			}
			at = n.Next[min(n.Test&result, 1)]
		}
		for _, vote := range f.Leaves[^at] {
			votes[vote.Target] = append(votes[vote.Target], vote.Weight)
			scores[vote.Target] += vote.Weight
		}
	}
	for target, weights := range votes {
		if f.Combine == reduce.ReduceMean {
			scores[target] /= float64(len(f.Roots))
		} else if f.Combine == reduce.ReduceMax && len(weights) > 0 {
			scores[target] = slices.Max(weights)
		}
	}
	return scores
}

func as(dtype tensor.DType, values []float64, width int) *tensor.Tensor {
	return op.Must(op.Must(tensor.Wrap(values, len(values)/width, width)).Convert(dtype))
}

func widened(t *tensor.Tensor) []float64 {
	return op.Values[float64](op.Must(t.Convert(tensor.Float64)))
}

// expectPlainScores tries both kinds of key, and both ways to find the leaves.
func expectPlainScores(t *testing.T, f Forest, features []float64, width int) {
	t.Helper()
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		x := as(dtype, features, width)
		var want []float64
		for row := range slices.Chunk(widened(x), width) {
			want = append(want, plainScores(f, row)...)
		}
		want = widened(as(dtype, want, f.Targets))
		for _, siftSteps := range []int{0, 1 << 20} {
			k := newForestKernel(f, dtype)
			k.siftSteps = siftSteps
			if got := widened(op.Must(op.Eval(t.Context(), prepared{f, k}, x))[0]); !slices.Equal(got, want) {
				t.Fatalf("%s scores %v, want %v; sifted: %v; first node: %+v", x, got, want, k.sifts(x.Shape()[0]), f.Nodes[:min(len(f.Nodes), 1)])
			}
		}
	}
}

func TestEveryTestOfEveryValue(t *testing.T) {
	for test := range TreeInSet {
		for _, value := range awkward {
			expectPlainScores(t, stump(test, value), awkward, 1)
		}
	}
}

func TestMembersOfASet(t *testing.T) {
	for _, set := range [][]float64{{0}, {-1, 2}, {0.1, 1, 1e300}, {math.Inf(-1), 0, 0, 1, 7}} {
		for _, missing := range []TreeTest{0, TreeMissing} {
			expectPlainScores(t, stump(TreeInSet|TreeEqual|missing, 0, set), awkward, 1)
		}
	}
}

func TestTreesThatAreOnlyLeaves(t *testing.T) {
	expectPlainScores(t, Forest{Roots: []TreeLink{^1, ^0}, Leaves: [][]TreeVote{{{Weight: 1}}, {{Weight: 2}}}, Targets: 1}, awkward, 1)
}

const randomWidth = 20

// randomForest has lopsided trees of up to that depth, and now and then one that is only a leaf.
func randomForest(random *rand.Rand, trees, depth, targets int) Forest {
	f := Forest{Targets: targets}
	var grow func(depth int) TreeLink
	grow = func(depth int) TreeLink {
		if depth == 0 || random.IntN(8) == 0 {
			f.Leaves = append(f.Leaves, []TreeVote{{Target: random.IntN(targets), Weight: random.NormFloat64()}})
			return ^TreeLink(len(f.Leaves) - 1)
		}
		next := [2]TreeLink{grow(depth - 1), grow(depth - 1)}
		f.Nodes = append(f.Nodes, TreeNode{Value: random.Float64(), Feature: random.Int32N(randomWidth), Test: TreeLess | TreeMissing*TreeTest(random.IntN(2)), Next: next})
		return TreeLink(len(f.Nodes) - 1)
	}
	for range trees {
		f.Roots = append(f.Roots, grow(depth))
	}
	return f
}

func randomRows(random *rand.Rand, rows int) []float64 {
	features := make([]float64, rows*randomWidth)
	for i := range features {
		if features[i] = random.Float64(); random.IntN(10) == 0 {
			features[i] = math.NaN()
		}
	}
	return features
}

func TestRandomForests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, depth := range []int{3, 8, 13} {
		for _, combine := range []reduce.ReduceKind{reduce.ReduceSum, reduce.ReduceMean, reduce.ReduceMax} {
			for targets := 1; targets <= 2; targets++ {
				f := randomForest(random, 11, depth, targets)
				f.Combine = combine
				for _, rows := range []int{1, 5, 530} {
					expectPlainScores(t, f, randomRows(random, rows), randomWidth)
				}
			}
		}
	}
}

// prepared is a forest that has been through Prepare.
type prepared struct {
	Forest
	kernel op.Kernel
}

func (p prepared) Run(c *op.Call) error { return p.kernel.Run(c) }

func BenchmarkForest(b *testing.B) {
	for _, depth := range []int{6, 16} {
		random := rand.New(rand.NewPCG(1, 2))
		f := randomForest(random, 100, depth, 1)
		kernel, _ := f.Prepare([]graph.Desc{{DType: tensor.Float32}})
		for _, rows := range []int{1, 1000} {
			x := as(tensor.Float32, randomRows(random, rows), randomWidth)
			b.Run(fmt.Sprintf("depth=%d/rows=%d", depth, rows), func(b *testing.B) {
				for b.Loop() {
					op.Must(op.Eval(b.Context(), prepared{f, kernel}, x))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows*len(f.Roots)), "ns/walk")
			})
		}
	}
}
