//go:build purego || !amd64

package kernels

func (t *Trees) descend(w *walks, keys []int32) bool { return t.descendInGo(w, keys) }

func keysOfVector([]int32, []float32, int) bool { return false }

func ranksOfVector([]int32, []float64, int, []float64) bool { return false }

func (*Sieve) siftVector(*[SieveRows]int32, []int32, int) bool { return false }

func addPickedVector(_, _ []float64, _ []int32) bool { return false }
