package device

import (
	"slices"
	"sync/atomic"
)

// Client gives the cores the jobs of one run at a time.
type Client struct {
	cores     *Cores
	withdrawn bool // guarded by the cores' lock
	borrows   atomic.Bool
}

type job struct {
	client *Client
	run    func()
}

// NewClient returns a client, which needs no closing.
func (c *Cores) NewClient() *Client { return &Client{cores: c} }

// Borrow calls submit. If a core is idle and no job is waiting, the first job that it submits runs at once,
// on its goroutine, which takes that core's place. That saves handing the job to a worker, and its result back.
func (c *Client) Borrow(submit func()) {
	c.borrows.Store(true)
	defer c.borrows.Store(false)
	submit()
}

// Submit queues a job for the next free core, or after Withdraw runs it at once.
func (c *Client) Submit(run func()) {
	cores := c.cores
	if c.borrows.CompareAndSwap(true, false) && !cores.Contended() && cores.occupy() {
		defer cores.giveBack()
		run()
		return
	}
	cores.mu.Lock()
	if c.withdrawn {
		cores.mu.Unlock()
		run()
		return
	}
	cores.jobs = append(cores.jobs, job{c, run})
	if queued := cores.queued.Add(1); cores.parked.Load() > 0 && cores.spinning.Load() < queued {
		cores.wake.Signal()
	}
	cores.mu.Unlock()
}

// Withdraw takes the client's jobs out of the queue and runs them on the caller's goroutine. It is for a run that
// has only to tidy up, and should not wait for the kernels of others to do so.
func (c *Client) Withdraw() {
	var own []func()
	cores := c.cores
	cores.mu.Lock()
	c.withdrawn = true
	left := slices.DeleteFunc(cores.jobs[cores.head:], func(j job) bool {
		if j.client == c {
			own = append(own, j.run)
		}
		return j.client == c
	})
	cores.jobs = cores.jobs[:cores.head+len(left)]
	cores.queued.Store(int32(len(left)))
	cores.mu.Unlock()
	for _, run := range own {
		run()
	}
}

// Rejoin undoes Withdraw.
func (c *Client) Rejoin() {
	c.cores.mu.Lock()
	defer c.cores.mu.Unlock()
	c.withdrawn = false
}
