package memory

import (
	"testing"

	"github.com/gerun/gerun/internal/base/header"
)

func TestTrimKeepsOnlyWhatSteadyTrafficUses(t *testing.T) {
	var pool Pool
	class := classOf(1 << 16)
	use := func(count int) {
		buffers := make([]*header.Header, count)
		for i := range buffers {
			buffers[i], _ = pool.take(class)
		}
		for _, h := range buffers {
			pool.give(h)
		}
	}
	for _, step := range []struct{ used, kept int }{{10, 10}, {2, 2}, {2, 2}, {0, 0}} {
		use(step.used)
		pool.Trim()
		if idle := pool.Usage().Idle; idle != int64(step.kept)<<16 {
			t.Errorf("after using %d buffers, %d bytes are idle", step.used, idle)
		}
	}
}
