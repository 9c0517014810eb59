package device

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// split is a place for a kernel's work, in chunks that any core may claim. It serves one kernel after another.
type split struct {
	taken atomic.Bool
	// left counts the unclaimed chunks. The fields below it are the current kernel's for whoever has claimed one.
	left             atomic.Int64
	chunks, n, grain int
	body             func(lo, hi int)
	stop             *atomic.Bool
	_                cpu.CacheLinePad
	unfinished       atomic.Int64
	panicked         atomic.Pointer[any]
	_                cpu.CacheLinePad
}

// Split implements runenv.Cores. The caller works too, and then waits only for chunks that others have claimed.
func (c *Cores) Split(n, grain int, stop *atomic.Bool, body func(lo, hi int)) {
	s := c.freeSplit()
	s.chunks, s.n, s.grain, s.body, s.stop = (n+grain-1)/grain, n, grain, body, stop
	s.unfinished.Store(int64(s.chunks))
	// The caller keeps the first chunk. A kernel that runs again and again then finds its part in its own cache.
	s.left.Store(int64(s.chunks - 1))
	c.rouse(s.chunks - 1)
	defer s.finish()
	s.run(0)
	s.work()
}

// finish waits for the other cores, even if the caller's goroutine is exiting, and passes on what went wrong in a chunk.
func (s *split) finish() {
	s.work()
	for polls := 1; s.unfinished.Load() > 0; polls++ {
		if polls%(64*pollsPerLook) == 0 {
			runtime.Gosched()
			yieldProcessor()
		}
	}
	cause := s.panicked.Swap(nil)
	s.body, s.stop = nil, nil
	s.taken.Store(false)
	if cause != nil {
		panic(*cause)
	}
}

func (c *Cores) freeSplit() *split {
	for i := range c.splits {
		if c.splits[i].taken.CompareAndSwap(false, true) {
			return &c.splits[i]
		}
	}
	return new(split) // every core is in a kernel of its own, so none could help
}

func (c *Cores) openSplit() *split {
	for i := range c.splits {
		if c.splits[i].left.Load() > 0 {
			return &c.splits[i]
		}
	}
	return nil
}

func (s *split) work() {
	for left := s.left.Load(); left > 0; left = s.left.Load() {
		if s.left.CompareAndSwap(left, left-1) {
			s.run(s.chunks - int(left))
		}
	}
}

func (s *split) run(chunk int) {
	returned := false
	defer func() {
		if !returned {
			cause := recover()
			if cause == nil {
				cause = "runtime.Goexit was called"
			}
			s.panicked.CompareAndSwap(nil, &cause)
		}
		s.unfinished.Add(-1)
	}()
	if !s.stop.Load() && s.panicked.Load() == nil {
		s.body(chunk*s.grain, min((chunk+1)*s.grain, s.n))
	}
	returned = true
}
