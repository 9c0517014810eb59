package device

import (
	"runtime"
	"sync/atomic"
)

// split is a kernel's work in chunks, which any core may claim.
type split struct {
	body     func(lo, hi int)
	n, grain int
	stop     *atomic.Bool
	claimed  atomic.Int64 // items
	finished atomic.Int64
	panicked atomic.Pointer[any]
}

// Split implements machine.Cores. The caller works too, and then waits only for chunks that others have claimed.
func (c *Cores) Split(n, grain int, stop *atomic.Bool, body func(lo, hi int)) {
	s := &split{body: body, n: n, grain: grain, stop: stop}
	for i := range c.splits {
		if c.splits[i].CompareAndSwap(nil, s) {
			defer c.splits[i].Store(nil)
			break
		}
	}
	if c.parked.Load() > 0 {
		c.mu.Lock()
		for range min((n-1)/grain, int(c.parked.Load())) {
			c.wake.Signal()
		}
		c.mu.Unlock()
	}
	s.work()
	for polls := 1; s.finished.Load() < int64(n); polls++ {
		if polls%(64*pollsPerLook) == 0 {
			runtime.Gosched()
		}
	}
	if cause := s.panicked.Load(); cause != nil {
		panic(*cause)
	}
}

func (c *Cores) openSplit() *split {
	for i := range c.splits {
		if s := c.splits[i].Load(); s != nil && s.claimed.Load() < int64(s.n) {
			return s
		}
	}
	return nil
}

func (s *split) work() {
	for {
		lo := int(s.claimed.Add(int64(s.grain))) - s.grain
		if lo >= s.n {
			return
		}
		s.run(lo, min(lo+s.grain, s.n))
	}
}

func (s *split) run(lo, hi int) {
	defer func() {
		if cause := recover(); cause != nil {
			first := cause // a copy, so that only a panic allocates
			s.panicked.CompareAndSwap(nil, &first)
		}
		s.finished.Add(int64(hi - lo))
	}()
	if !s.stop.Load() && s.panicked.Load() == nil {
		s.body(lo, hi)
	}
}
