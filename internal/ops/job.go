package ops

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
)

// rangeJob is work on a range of items.
type rangeJob interface{ run(lo, hi int) }

// runJob is Call.Parallel without a closure, so that work too small to split allocates nothing.
func runJob[J rangeJob](c *op.Call, n, itemCost int, job J) {
	if n > 0 && c.Small(n*min(itemCost, math.MaxInt32)) {
		job.run(0, n)
		return
	}
	c.Parallel(n, itemCost, job.run)
}

// chunked is a kernel that plans its own division among the cores.
type chunked[K any] interface {
	*K
	Split(threads int) int
	Run(chunk int)
	StopWhen(flag *atomic.Bool)
}

// launcher runs one kind of chunked kernel. Other cores can see a kernel only
// on the heap, so it keeps places for them there rather than allocate.
type launcher[K any, P chunked[K]] struct{ places sync.Pool }

type launchPlace[K any] struct {
	kernel K
	run    func(lo, hi int)
	env    *runenv.Env
}

// chunkCost tells Call.Parallel that each chunk is worth a core.
const chunkCost = 500_000

func (l *launcher[K, P]) run(c *op.Call, kernel *K) {
	place, ok := l.places.Get().(*launchPlace[K])
	if !ok {
		place = newLaunchPlace[K, P]()
	}
	env := envOf(c)
	place.kernel, place.env = *kernel, env
	P(&place.kernel).StopWhen(&env.Stop)
	c.Parallel(P(&place.kernel).Split(c.Cores()), chunkCost, place.run)
	place.kernel, place.env = *new(K), nil
	l.places.Put(place)
	if env.Stop.Load() { // work may have been left out
		op.Check(env.Stopped())
	}
}

func newLaunchPlace[K any, P chunked[K]]() *launchPlace[K] {
	place := new(launchPlace[K])
	place.run = func(lo, hi int) {
		for chunk := lo; chunk < hi && !place.env.Stop.Load(); chunk++ {
			P(&place.kernel).Run(chunk)
		}
	}
	return place
}
