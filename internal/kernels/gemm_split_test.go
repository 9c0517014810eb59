package kernels

import "testing"

func TestAHugeProductIsInShortChunks(t *testing.T) {
	for _, threads := range []int{1, 2, 7} {
		m := Product{Rows: 8192, Depth: 8192, Columns: 8192}
		if each := m.Rows * m.Depth * m.Columns / m.Split(threads); each > 2*maxChunkWork {
			t.Errorf("with %d threads a chunk has %d multiplications", threads, each)
		}
	}
}
