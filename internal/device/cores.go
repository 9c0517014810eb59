package device

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panjf2000/ants/v2"
)

// Waking a parked thread takes longer than many kernels do, so a core that runs out of work first spins.
const (
	spinInRun    = 2 * time.Millisecond
	spinAfterRun = 100 * time.Microsecond
	pollsPerLook = 500 // between looks at the clock, and chances for other goroutines
	// roundsPerYield is how many such rounds pass between chances for other threads, which take a system call.
	roundsPerYield = 16
)

// Cores is a fixed number of workers. They drain one queue, which never blocks a sender, and help with split kernels.
type Cores struct {
	count int
	spin  bool
	pool  *ants.Pool
	done  sync.WaitGroup

	mu     sync.Mutex
	wake   *sync.Cond
	jobs   []job
	head   int
	closed bool

	queued   atomic.Int32
	parked   atomic.Int32
	spinning atomic.Int32
	runs     atomic.Int32
	splits   []split // a core has at most one open
}

func newCores(count int, spin bool) (*Cores, error) {
	pool, err := ants.NewPool(count, ants.WithDisablePurge(true))
	if err != nil {
		return nil, err
	}
	c := &Cores{count: count, spin: spin, pool: pool, splits: make([]split, count)}
	c.wake = sync.NewCond(&c.mu)
	for range count {
		c.done.Add(1)
		if err := pool.Submit(c.work); err != nil {
			c.done.Done()
			c.close()
			return nil, err
		}
	}
	return c, nil
}

// Count is the number of cores.
func (c *Cores) Count() int { return c.count }

// Contended reports whether a job is waiting for a core.
func (c *Cores) Contended() bool { return c.queued.Load() > 0 }

func (c *Cores) work() {
	closed := false
	defer func() {
		if closed {
			c.done.Done()
		} else {
			// A job called runtime.Goexit. The pool has room for another worker once this one is gone.
			go func() { _ = c.pool.Submit(c.work) }()
		}
	}()
	for !closed {
		if run := c.nextJob(); run != nil {
			run()
		} else if s := c.openSplit(); s != nil {
			s.work()
		} else if !c.spinForWork() {
			closed = !c.park()
		}
	}
}

func (c *Cores) nextJob() func() {
	if c.queued.Load() == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.head == len(c.jobs) {
		return nil
	}
	run := c.jobs[c.head].run
	c.jobs[c.head] = job{}
	c.head++
	if 2*c.head >= len(c.jobs) {
		left := copy(c.jobs, c.jobs[c.head:])
		clear(c.jobs[left:])
		c.jobs, c.head = c.jobs[:left], 0
	}
	c.queued.Add(-1)
	return run
}

func (c *Cores) hasWork() bool { return c.queued.Load() > 0 || c.openSplit() != nil }

func (c *Cores) spinForWork() bool {
	if !c.spin {
		return false
	}
	c.spinning.Add(1)
	defer c.spinning.Add(-1)
	for start, rounds := time.Now(), 1; ; rounds++ {
		// First of all, since the goroutine that waits for the run just finished is next in line on this thread.
		runtime.Gosched()
		for range pollsPerLook {
			if c.hasWork() {
				return true
			}
		}
		if rounds%roundsPerYield == 0 {
			yieldProcessor()
		}
		if spun := time.Since(start); spun > spinInRun || spun > spinAfterRun && c.runs.Load() == 0 {
			return false
		}
	}
}

// park sleeps until there may be work, and reports false once the cores are closed.
func (c *Cores) park() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.parked.Add(1)
	defer c.parked.Add(-1)
	if c.hasWork() {
		return true
	}
	if !c.closed {
		c.wake.Wait()
		return true
	}
	return false
}

// close lets the queue drain, and returns when the workers have ended.
func (c *Cores) close() {
	c.mu.Lock()
	c.closed = true
	c.wake.Broadcast()
	c.mu.Unlock()
	c.done.Wait()
	_ = c.pool.ReleaseTimeout(time.Minute) // every worker is idle, so this only waits for goroutines to return
}
