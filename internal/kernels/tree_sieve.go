package kernels

import "math/bits"

const (
	// SieveRows is how many rows of keys are sifted at once.
	SieveRows = 64
	// sieveFewRows is how many a quicker routine sifts.
	sieveFewRows = 16
	// SieveWordLeaves is how many leaves a word has a bit for.
	SieveWordLeaves = 32
)

// SieveTest drops some leaves for the rows whose key in a column, less Shift and wrapping around, is below Limit.
type SieveTest struct {
	Column, Shift, Limit int32
	Drops                uint32
}

// Sieve finds the leaves of a decision tree that some rows reach, without walking it. It makes every test of every row,
// and a row's leaf is the first that no test has dropped. That takes no jump and no gather, and so suits vectors.
type Sieve struct {
	tests   []SieveTest
	words   []sieveWord
	columns int
}

// sieveWord counts the tests of a word: first those that have no Shift, and then the others.
type sieveWord struct{ plain, shifted int32 }

// NewSieve takes the tests for each word of leaves. None may drop the tree's last leaf.
func NewSieve(words [][]SieveTest) Sieve {
	s := Sieve{words: make([]sieveWord, len(words))}
	for i := range s.words { // from the last to the first, so that an earlier leaf replaces a later one
		var shifted []SieveTest
		for _, test := range words[len(words)-1-i] {
			s.columns = max(s.columns, int(uint32(test.Column))+1)
			if test.Shift == 0 {
				s.tests = append(s.tests, test)
				s.words[i].plain++
			} else {
				shifted = append(shifted, test)
			}
		}
		s.tests, s.words[i].shifted = append(s.tests, shifted...), int32(len(shifted))
	}
	return s
}

// Steps measures the work of Sift, in tests.
func (s *Sieve) Steps() int { return len(s.tests) + 4*len(s.words) }

// SieveStepCost is roughly the nanoseconds that a step of Sift takes for that many rows.
func SieveStepCost(rows int) int {
	switch {
	case active < avx2:
		return 2 * rows
	case rows <= sieveFewRows:
		return 1
	case active == avx512:
		return 2
	default:
		return 3
	}
}

// Sift finds the leaves of the first rows. The keys are [columns][SieveRows].
func (s *Sieve) Sift(leaves *[SieveRows]int32, keys []int32, rows int) {
	if len(keys) < s.columns*SieveRows {
		panic("kernels: a sieve has too few keys")
	}
	if len(s.tests) > 0 && s.siftVector(leaves, keys, rows) {
		return
	}
	tests := s.tests
	for i, word := range s.words {
		var dropped [SieveRows]uint32
		for _, test := range tests[:word.plain+word.shifted] {
			for row, key := range keys[int(test.Column)*SieveRows:][:rows] {
				if key-test.Shift < test.Limit {
					dropped[row] |= test.Drops
				}
			}
		}
		for row, drops := range dropped[:rows] {
			if ^drops != 0 {
				leaves[row] = int32((len(s.words)-1-i)*SieveWordLeaves + bits.TrailingZeros32(^drops))
			}
		}
		tests = tests[word.plain+word.shifted:]
	}
}

// AddPicked adds the weight that each row picks to its sum. The sums are a step apart.
// A pick that is out of range counts as the last.
func AddPicked(sums []float64, step int, weights []float64, picks []int32) {
	last := len(weights) - 1
	if step == 1 && len(picks) == SieveRows && last >= 0 && addPickedVector(sums[:SieveRows], weights, picks) {
		return
	}
	for row, pick := range picks {
		sums[row*step] += weights[min(int(uint32(pick)), last)]
	}
}
