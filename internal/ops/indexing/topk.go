package indexing

import (
	"math/bits"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// TopK gives the k largest elements along Axis, the largest first, and their indices. Inputs: x, k.
// Ties go to the lowest index, and NaN is larger than all numbers.
type TopK struct {
	Axis     int
	Smallest bool
	Type     tensor.DType // of the indices; int64 if not set
}

func (TopK) Spec() graph.Spec { return graph.Spec{Name: "TopK", Inputs: 2, Outputs: 2} }

func (o TopK) Infer(in []graph.Desc) []graph.Desc {
	values := graph.Desc{DType: in[0].DType}
	if axis, ok := kit.KnownAxis(o.Axis, in[0].Rank()); ok {
		values = graph.Describe(values.DType, in[0].Shape...)
		values.Shape[axis] = kit.DescribeFromShape(values.DType, in[1]).Dim(0)
	}
	return []graph.Desc{values, values.As(kit.IndexTypeOr64(o.Type))}
}

func (o TopK) Run(c *op.Call) error {
	x, k := c.In(0), kit.IntOf(c.In(1))
	axis := kit.AxisOf(o.Axis, x.Rank())
	outer, length, inner := kit.SplitAtAxis(x.Shape(), axis)
	if k < 0 || k > length {
		return kit.Misfit("cannot take %d of %d elements", k, length)
	}
	var room kit.Dims
	shape := append(room[:0], x.Shape()...)
	shape[axis] = k
	indices := c.Alloc(tensor.Int64, shape...)
	r := topRanking{
		keys: orderKeys(c, x), indices: op.Values[int64](indices), offsets: kit.IndexScratch(c, indices.Len()),
		length: length, inner: inner, k: k, poller: kit.NewPoller(c),
	}
	if !o.Smallest {
		r.flip = -1
	}
	switch cost := length + 8*k*bits.Len(uint(k)); {
	case indices.Len() == 0:
	case c.Small(outer * inner * cost):
		r.rankLines(0, outer*inner)
	default:
		c.Parallel(outer*inner, cost, r.rankLines)
	}
	GatherRows(c, c.Output(0, x.DType(), shape...), x, r.offsets, 1)
	c.Set(1, kit.AsType(c, indices, kit.IndexTypeOr64(o.Type)))
	return nil
}

// topRanking finds the k smallest keys of each line, once they are flipped.
type topRanking struct {
	keys, indices, offsets []int64
	length, inner, k       int
	flip                   int64 // all ones to reverse the order
	poller                 kit.Poller
}

type topCandidate struct{ key, index int64 }

func (a topCandidate) before(b topCandidate) bool {
	return a.key < b.key || a.key == b.key && a.index < b.index
}

func (r topRanking) rankLines(lo, hi int) {
	var room [64]topCandidate
	best := room[:min(r.k, len(room))]
	if r.k > len(room) {
		best = make([]topCandidate, r.k)
	}
	for line := lo; line < hi; line++ {
		block, column := line/r.inner, line%r.inner
		from, to := block*r.length*r.inner+column, block*r.k*r.inner+column
		r.chooseBest(best, r.keys[from:])
		for n := r.k - 1; n >= 0; n-- {
			r.poller.Spend(kit.SearchCost)
			r.indices[to+n*r.inner], r.offsets[to+n*r.inner] = best[0].index, int64(from)+best[0].index*int64(r.inner)
			siftDown(best[:n], 0, best[n])
		}
	}
}

// chooseBest fills best with a heap of a line's best candidates, the worst of them on top.
func (r *topRanking) chooseBest(best []topCandidate, keys []int64) {
	for i := r.k - 1; i >= 0; i-- {
		r.poller.Spend(kit.FormulaCost)
		siftDown(best, i, topCandidate{keys[i*r.inner] ^ r.flip, int64(i)})
	}
	worst, inner, flip := best[0].key, r.inner, r.flip
	for i, length := r.k, r.length; i < length; i++ {
		if key := keys[i*inner] ^ flip; key < worst {
			r.poller.Spend(kit.SearchCost)
			siftDown(best, 0, topCandidate{key, int64(i)})
			worst = best[0].key
		}
	}
}

// siftDown puts a candidate in place of the one at index at, and restores the heap below it.
func siftDown(heap []topCandidate, at int, candidate topCandidate) {
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].before(heap[child+1]) {
			child++
		}
		if !candidate.before(heap[child]) {
			break
		}
		heap[at] = heap[child]
	}
	if at < len(heap) {
		heap[at] = candidate
	}
}
