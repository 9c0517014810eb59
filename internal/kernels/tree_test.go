package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

func randomKeys(r *rand.Rand, count int) []int32 {
	keys := make([]int32, count)
	for i := range keys {
		keys[i] = int32(r.Uint32())
	}
	return keys
}

func TestKeysKeepTheOrderOfFloats(t *testing.T) {
	infinity, nan := float32(math.Inf(1)), float32(math.NaN())
	ordered := []float32{-infinity, -2, -math.SmallestNonzeroFloat32, 0, math.SmallestNonzeroFloat32, 1, infinity, nan}
	for i, x := range ordered[1:] {
		if KeyOf(ordered[i]) >= KeyOf(x) {
			t.Errorf("the key of %v is not below that of %v", ordered[i], x)
		}
	}
	forEachISA(t, func(t *testing.T) {
		r, values := seed.Rand(), append(ordered, float32(math.Copysign(0, -1)), -nan)
		for step := 1; step < 6; step++ {
			x, keys := make([]float32, (SieveRows-1)*step+1), guarded(t, make([]int32, SieveRows))
			for i := range x {
				x[i] = values[r.IntN(len(values))]
			}
			KeysOf(keys, guarded(t, x), step)
			for i, key := range keys {
				if want := KeyOf(x[i*step]); key != want {
					t.Fatalf("the key of %v is %d, want %d", x[i*step], key, want)
				}
			}
		}
	})
}

func TestRanksCountTheValuesBelowTwice(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		for count := 1; count < 40; count++ {
			step, values := 1+count%3, guarded(t, make([]float64, count))
			for i := range values {
				values[i] = float64(2*i + 1)
			}
			x, keys := guarded(t, make([]float64, (SieveRows-1)*step+1)), guarded(t, make([]int32, SieveRows))
			want := make([]int32, SieveRows)
			for i := range want {
				want[i] = r.Int32N(int32(2*count + 1))
				if x[i*step] = float64(want[i]); r.IntN(9) == 0 {
					x[i*step], want[i] = math.NaN(), MissingKey
				}
			}
			if RanksOf(keys, x, step, values); !slices.Equal(keys, want) {
				t.Fatalf("among %d values the ranks are %v, want %v", count, keys, want)
			}
		}
	})
}

func TestASieveFindsTheFirstLeafLeft(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		const columns = 3
		r := seed.Rand()
		for range 200 {
			words, keys := make([][]SieveTest, 1+r.IntN(4)), guarded(t, randomKeys(r, columns*SieveRows))
			for i := range words {
				for range r.IntN(6) {
					drops := uint32(math.MaxUint32) >> max(r.IntN(48)-16, 0)
					if i == len(words)-1 {
						drops &= math.MaxInt32
					}
					words[i] = append(words[i], SieveTest{r.Int32N(columns), int32(r.Uint32() * r.Uint32N(2)), int32(r.Uint32()), drops})
				}
			}
			var leaves [SieveRows]int32
			sieve, rows := NewSieve(words), 1+r.IntN(SieveRows)
			sieve.Sift(&leaves, keys, rows)
			for row, got := range leaves[:rows] {
				var want int32
				dropsIt := func(test SieveTest) bool {
					return test.Drops>>(want%SieveWordLeaves)&1 != 0 && keys[int(test.Column)*SieveRows+row]-test.Shift < test.Limit
				}
				for slices.ContainsFunc(words[want/SieveWordLeaves], dropsIt) {
					want++
				}
				if got != want {
					t.Fatalf("row %d has leaf %d, want %d", row, got, want)
				}
			}
		}
	})
}

func TestAddPickedStaysAmongItsWeights(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		weights, picks, sums := guarded(t, []float64{10, 20, 30}), make([]int32, SieveRows), make([]float64, SieveRows)
		want := slices.Clone(sums)
		for row := range picks {
			picks[row], sums[row] = r.Int32N(5)-1, float64(row)
			want[row] = sums[row] + []float64{30, 10, 20, 30, 30}[picks[row]+1]
		}
		sums = guarded(t, sums)
		if AddPicked(sums, 1, weights, guarded(t, picks)); !slices.Equal(sums, want) {
			t.Errorf("got %v, want %v", sums, want)
		}
	})
}

func TestWalksSideBySideEndWhereEachWouldAlone(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		const columns, leaves = 5, 7
		r, branches := seed.Rand(), make([]TreeBranch, 300)
		for i := range branches { // with so short steps, a walk outlasts one call of the kernel
			branches[i] = TreeBranch{Column: r.Int32N(columns), Shift: int32(r.Uint32()), Limit: int32(r.Uint32())}
			for side := range 2 {
				if branches[i].Next[side] = int32(i) + 1 + r.Int32N(3); int(branches[i].Next[side]) >= len(branches) || r.IntN(200) == 0 {
					branches[i].Next[side] = ^r.Int32N(leaves)
				}
			}
		}
		roots := []int32{5, 0, ^3, 290, 100}
		trees := NewTrees(roots, branches, leaves, columns)
		for rows := 1; rows < 20; rows++ {
			keys, got := guarded(t, randomKeys(r, rows*columns)), make([]int32, (len(roots)-1)*rows)
			trees.Walk(got, 1, keys, rows, func() {})
			for i, leaf := range got {
				at := roots[1+i/rows]
				for at >= 0 {
					b := branches[at]
					if at = b.Next[0]; keys[i%rows*columns+int(b.Column)]-b.Shift < b.Limit {
						at = b.Next[1]
					}
				}
				if leaf != ^at {
					t.Fatalf("walk %d with %d rows ends at leaf %d, want %d", i, rows, leaf, ^at)
				}
			}
		}
	})
}
