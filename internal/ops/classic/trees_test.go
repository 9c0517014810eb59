package classic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var awkward = []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, math.SmallestNonzeroFloat64, 1, 2, math.Inf(1), math.NaN()}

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

func scoresOf(t testing.TB, f Forest, features []float64, width int) []float64 {
	return op.Values[float64](op.Must(op.Eval(t.Context(), f, op.Must(tensor.Wrap(features, len(features)/width, width))))[0])
}

func TestEveryTestOfEveryValue(t *testing.T) {
	for test := range TreeInSet {
		for _, value := range awkward {
			for i, score := range scoresOf(t, stump(test, value), awkward, 1) {
				if want := test&outcome(awkward[i], value) != 0; want != (score == 1) {
					t.Errorf("test %04b of %v against %v is %v", test, awkward[i], value, !want)
				}
			}
		}
	}
}

func TestMembersOfASet(t *testing.T) {
	for _, set := range [][]float64{{0}, {-1, 2}, {math.Inf(-1), 0, 0, 1, 7}} {
		for _, missing := range []TreeTest{0, TreeMissing} {
			for i, score := range scoresOf(t, stump(TreeInSet|TreeEqual|missing, 0, set), awkward, 1) {
				if want := slices.Contains(set, awkward[i]) || missing != 0 && math.IsNaN(awkward[i]); want != (score == 1) {
					t.Errorf("%v in %v, with the test %04b for NaN, is %v", awkward[i], set, missing, !want)
				}
			}
		}
	}
}

const randomWidth = 20

// randomForest has lopsided trees of up to that depth, and now and then one that is only a leaf.
func randomForest(random *rand.Rand, trees, depth int) Forest {
	f := Forest{Targets: 2}
	var grow func(depth int) TreeLink
	grow = func(depth int) TreeLink {
		if depth == 0 || random.IntN(8) == 0 {
			f.Leaves = append(f.Leaves, []TreeVote{{Target: random.IntN(2), Weight: random.Float64()}})
			return ^TreeLink(len(f.Leaves) - 1)
		}
		next := [2]TreeLink{grow(depth - 1), grow(depth - 1)}
		f.Nodes = append(f.Nodes, TreeNode{Value: random.Float64(), Feature: random.Int32N(randomWidth), Test: TreeLess, Next: next})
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
		features[i] = random.Float64()
	}
	return features
}

func TestWalksSideBySideGiveWhatEachWouldAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := randomForest(random, 45, 7)
	for _, rows := range []int{1, 5, 300} {
		features, want := randomRows(random, rows), make([]float64, 2*rows)
		for row := range rows {
			for _, at := range f.Roots {
				for at >= 0 {
					n := f.Nodes[at]
					at = n.Next[n.Test&outcome(features[row*randomWidth+int(n.Feature)], n.Value)]
				}
				want[2*row+f.Leaves[^at][0].Target] += f.Leaves[^at][0].Weight
			}
		}
		if got := scoresOf(t, f, features, randomWidth); !slices.Equal(got, want) {
			t.Errorf("%d rows score %v, want %v", rows, got, want)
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
		f := randomForest(random, 100, depth)
		kernel, _ := f.Prepare(nil)
		for _, rows := range []int{1, 1000} {
			x := op.Must(tensor.Wrap(randomRows(random, rows), rows, randomWidth))
			b.Run(fmt.Sprintf("depth=%d/rows=%d", depth, rows), func(b *testing.B) {
				for b.Loop() {
					op.Must(op.Eval(b.Context(), prepared{f, kernel}, x))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows*len(f.Roots)), "ns/walk")
			})
		}
	}
}
