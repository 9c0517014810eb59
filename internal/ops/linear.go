package ops

import (
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// constantWeights returns the elements of a constant that the float32 kernels can pack, or nil.
func constantWeights(d graph.Desc) []float32 {
	switch {
	case d.Value == nil || d.Value.Len() == 0:
		return nil
	case d.DType == tensor.Float32:
		return op.Values[float32](d.Value)
	case isHalfWidth(d.DType):
		return op.Values[float32](op.Must(d.Value.Convert(tensor.Float32)))
	default:
		return nil
	}
}

// packedSize is the most floats that weights take once their rows, of that many columns, are padded to whole vectors.
// It is the same on every machine, so that all refuse the same models.
func packedSize(weights, columns int) int {
	const widestVector = 16
	return weights / max(columns, 1) * ((columns + widestVector - 1) / widestVector * widestVector)
}

// worthKeepingPacked is false for large weights that would be mostly padding. Prepare knows no limits, so it leaves those to the run.
func worthKeepingPacked(weights, columns int) bool {
	const alwaysAllowed, mostGrowth = 1 << 24, 2
	return packedSize(weights, columns) <= max(alwaysAllowed, mostGrowth*weights)
}

// checkPacking ends the running kernel if weights that it is about to pack would grow past the limit.
func checkPacking(c *op.Call, weights, columns int) {
	if !worthKeepingPacked(weights, columns) {
		checkScratch(c, "the packed weights", packedSize(weights, columns), tensor.Float32.Size())
	}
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
	env    *machine.Env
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
