package device

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panjf2000/ants/v2"
	"golang.org/x/sys/cpu"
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
// A client may borrow an idle core for a job, and then one worker fewer may work.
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

	queued atomic.Int32
	parked atomic.Int32
	splits []split // a core has at most one open

	// These change with every run or split, so they are kept away from what a spinning worker reads.
	_        cpu.CacheLinePad
	idle     atomic.Int32 // cores that are neither at work nor borrowed
	spinning atomic.Int32
	runs     atomic.Int32
	_        cpu.CacheLinePad
}

func newCores(count int, spin bool) (*Cores, error) {
	pool, err := ants.NewPool(count, ants.WithDisablePurge(true))
	if err != nil {
		return nil, err
	}
	c := &Cores{count: count, spin: spin, pool: pool, splits: make([]split, count)}
	c.wake = sync.NewCond(&c.mu)
	c.idle.Store(int32(count))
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
		if c.hasWork() && c.occupy() {
			c.workWhileThereIsAny()
		} else if !c.spinForWork() {
			closed = !c.park()
		}
	}
}

// occupy takes an idle core, if there is one.
func (c *Cores) occupy() bool {
	for idle := c.idle.Load(); idle > 0; idle = c.idle.Load() {
		if c.idle.CompareAndSwap(idle, idle-1) {
			return true
		}
	}
	return false
}

func (c *Cores) workWhileThereIsAny() {
	defer c.idle.Add(1)
	for {
		if run := c.nextJob(); run != nil {
			run()
		} else if s := c.openSplit(); s != nil {
			s.work()
		} else {
			return
		}
	}
}

// giveBack ends the loan of a core, for which work may have been waiting.
func (c *Cores) giveBack() {
	c.idle.Add(1)
	if c.hasWork() {
		c.rouse(1)
	}
}

// rouse wakes up to that many parked workers, but none for a core that is taken or has a worker spinning.
func (c *Cores) rouse(most int) {
	if c.parked.Load() == 0 {
		return
	}
	if wanted := min(most, int(c.idle.Load()-c.spinning.Load())); wanted > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		for range wanted {
			c.wake.Signal()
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

// hasWork reports whether there is work, and a core for it.
func (c *Cores) hasWork() bool {
	return (c.queued.Load() > 0 || c.openSplit() != nil) && c.idle.Load() > 0
}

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
		if c.spinning.Load() > c.idle.Load() { // its core has been borrowed
			return false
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
