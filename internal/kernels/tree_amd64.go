//go:build !purego

package kernels

func (t *Trees) descend(w *walks, keys []int32) bool {
	if active == portable || len(t.branches) == t.leaves {
		return t.descendInGo(w, keys)
	}
	return descendScalar(&t.branches[t.leaves].Column, &keys[0], &w.at[0], &w.keys[0])
}

var rowNumbers = func() (rows [SieveRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

func keysOfVector(keys []int32, x []float32, step int) bool {
	switch active {
	case avx512:
		keysOfAVX512(&keys[0], &x[0], step, &rowNumbers[0])
	case avx2:
		keysOfAVX2(&keys[0], &x[0], step, &rowNumbers[0])
	}
	return active != portable
}

func ranksOfVector(keys []int32, x []float64, step int, values []float64) bool {
	switch active {
	case avx512:
		ranksOfAVX512(&keys[0], &x[0], step, &rowNumbers[0], &values[0], len(values))
	case avx2:
		ranksOfAVX2(&keys[0], &x[0], step, &rowNumbers[0], &values[0], len(values))
	}
	return active != portable
}

func (s *Sieve) siftVector(leaves *[SieveRows]int32, keys []int32, rows int) bool {
	switch tests, words := &s.tests[0].Column, &s.words[0].plain; {
	case active == avx512 && rows <= sieveFewRows:
		siftFewAVX512(&leaves[0], &keys[0], tests, words, len(s.words))
	case active == avx512:
		siftAVX512(&leaves[0], &keys[0], tests, words, len(s.words))
	case active == avx2 && rows <= sieveFewRows:
		siftFewAVX2(&leaves[0], &keys[0], tests, words, len(s.words))
	case active == avx2:
		siftAVX2(&leaves[0], &keys[0], tests, words, len(s.words))
	}
	return active != portable
}

func addPickedVector(sums, weights []float64, picks []int32) bool {
	switch active {
	case avx512:
		addPickedAVX512(&sums[0], &weights[0], &picks[0], uint32(len(weights)-1))
	case avx2:
		addPickedAVX2(&sums[0], &weights[0], &picks[0], uint32(len(weights)-1))
	}
	return active != portable
}

//go:noescape
func descendScalar(branches, keys, at *int32, starts *int) bool

//go:noescape
func keysOfAVX512(keys *int32, x *float32, step int, rows *int32)

//go:noescape
func keysOfAVX2(keys *int32, x *float32, step int, rows *int32)

//go:noescape
func ranksOfAVX512(keys *int32, x *float64, step int, rows *int32, values *float64, count int)

//go:noescape
func ranksOfAVX2(keys *int32, x *float64, step int, rows *int32, values *float64, count int)

//go:noescape
func siftAVX512(leaves, keys, tests, words *int32, count int)

//go:noescape
func siftAVX2(leaves, keys, tests, words *int32, count int)

//go:noescape
func siftFewAVX512(leaves, keys, tests, words *int32, count int)

//go:noescape
func siftFewAVX2(leaves, keys, tests, words *int32, count int)

//go:noescape
func addPickedAVX512(sums, weights *float64, picks *int32, last uint32)

//go:noescape
func addPickedAVX2(sums, weights *float64, picks *int32, last uint32)
