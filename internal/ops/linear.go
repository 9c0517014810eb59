package ops

import (
	"sync"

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
	case d.DType == tensor.Float16 || d.DType == tensor.BFloat16:
		return op.Values[float32](op.Must(d.Value.Convert(tensor.Float32)))
	default:
		return nil
	}
}

// chunked is a kernel that plans its own division among the cores.
type chunked[K any] interface {
	*K
	Split(threads int) int
	Run(chunk int)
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
	env := machine.Of(c.Context())
	place.kernel, place.env = *kernel, env
	c.Parallel(P(&place.kernel).Split(c.Cores()), chunkCost, place.run)
	place.kernel, place.env = *new(K), nil
	l.places.Put(place)
	if env.Stop.Load() { // chunks may have been left out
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
