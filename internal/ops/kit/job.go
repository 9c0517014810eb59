package kit

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/op"
)

// What other cores see must be on the heap, so a closure given to Call.Parallel costs an allocation in every run.
// RunJob and Launcher are two ways to split work without that cost.

// Job is a struct that holds a loop's operands, and runs its items from lo up to hi.
type Job interface{ Run(lo, hi int) }

// RunJob runs a job's n items, as Call.Parallel does. It allocates only if the work is large enough to split.
func RunJob[J Job](c *op.Call, n, itemCost int, job J) {
	if n > 0 && c.Small(n*min(itemCost, math.MaxInt32)) {
		job.Run(0, n)
		return
	}
	c.Parallel(n, itemCost, job.Run)
}

// Chunked is a pointer to a kernel that divides its own work, such as *kernels.Conv.
type Chunked[K any] interface {
	*K
	Split(threads int) (chunks int)
	Run(chunk int)
	StopWhen(flag *atomic.Bool)
}

// Launcher runs chunked kernels of one type on the device's cores. It allocates nothing once it is warm, since it
// copies each kernel from the caller's stack to a launch that it reuses. The zero value is ready.
type Launcher[K any, P Chunked[K]] struct{ idle sync.Pool }

// chunkCost tells Call.Parallel that each chunk is worth a core.
const chunkCost = 500_000

// Run runs all of a kernel's chunks, or ends the running kernel if the run stops first.
func (l *Launcher[K, P]) Run(c *op.Call, kernel *K) {
	env, next := EnvOf(c), l.take()
	next.kernel, next.stop = *kernel, &env.Stop
	P(&next.kernel).StopWhen(next.stop)
	chunks := P(&next.kernel).Split(c.Cores())
	c.Parallel(chunks, chunkCost, next.body)
	l.release(next)
	if env.Stop.Load() { // work may have been left out
		op.Check(env.Stopped())
	}
}

func (l *Launcher[K, P]) take() *launch[K, P] {
	if idle, ok := l.idle.Get().(*launch[K, P]); ok {
		return idle
	}
	fresh := new(launch[K, P])
	fresh.body = fresh.runChunks
	return fresh
}

// release forgets the kernel, so that an idle launch keeps no tensor alive.
func (l *Launcher[K, P]) release(done *launch[K, P]) {
	*done = launch[K, P]{body: done.body}
	l.idle.Put(done)
}

// A launch is one kernel's place on the heap while it runs.
type launch[K any, P Chunked[K]] struct {
	kernel K
	stop   *atomic.Bool
	body   func(lo, hi int) // runChunks, bound once
}

func (l *launch[K, P]) runChunks(lo, hi int) {
	for chunk := lo; chunk < hi && !l.stop.Load(); chunk++ {
		P(&l.kernel).Run(chunk)
	}
}
