package nn

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// AppendCache puts new keys or values after those of a cache. Both are [batch, heads, length, size].
// Inputs: the cache, the new rows, and optionally how many of the cache's rows each sequence keeps, with the least length
// of the result. That is then no shorter than the cache, and has zeros after each sequence's new rows.
//
// A cache with room (see memory.WithRoom) gives a result with room, in the same memory when it can.
type AppendCache struct{}

func (AppendCache) Spec() graph.Spec {
	return graph.Spec{Name: "AppendCache", Inputs: 2, Optional: 2, Outputs: 1}
}

func (AppendCache) Infer(in []graph.Desc) []graph.Desc {
	joined := array.Concat{}.Infer([]graph.Desc{in[0], in[1], {DType: tensor.Int64, Ranked: true, Value: lengthAxis}})[0]
	if len(in) > 2 && joined.Rank() == headRank {
		joined.Shape = slices.Clone(joined.Shape)
		joined.Shape[2] = -1
	}
	return kit.One(joined)
}

var lengthAxis = tensor.Scalar[int64](2)

// appendJob is the work of one AppendCache, in heads. Its sizes are in bytes.
type appendJob struct {
	cache, fresh, result                 []byte
	cacheStride, freshSize, resultStride int
	cacheSize, resultSize, rowSize       int
	kept                                 []int64 // rows, by sequence
	heads                                int
	inPlace                              bool
}

func (AppendCache) Run(c *op.Call) error {
	cache, fresh := c.In(0), c.In(1)
	if !stacks(cache, fresh) {
		if c.In(2) != nil {
			return fmt.Errorf("%s cannot be appended to a cache of %s", fresh, cache)
		}
		c.Set(0, c.Apply(array.Concat{}, memory.Dense(cache), fresh, lengthAxis))
		return nil
	}
	shape := [headRank]int(cache.Shape())
	length, added := shape[2], fresh.Shape()[2]
	a := appendJob{heads: shape[1], rowSize: shape[3] * cache.DType().Size()}
	shape[2] += added
	if c.In(2) != nil {
		a.kept = keptRows(c, shape[0], length)
		shape[2] = max(length, kit.IntOf(c.In(3)))
	}
	var result *tensor.Tensor
	if memory.HasRoom(cache) {
		keepsAll := !slices.ContainsFunc(a.kept, func(rows int64) bool { return rows != int64(length) })
		result, a.inPlace = memory.Lengthen(cache, shape[2], keepsAll)
		if !a.inPlace {
			result = op.Must(memory.NewRoom(kit.EnvOf(c).Limits, cache.DType(), shape[:]))
		}
		c.Set(0, result)
	} else {
		result = c.Output(0, cache.DType(), shape[:]...)
	}
	if result.Len() == 0 {
		return nil
	}
	a.cache, a.cacheStride = memory.Matrices[byte](cache)
	a.result, a.resultStride = memory.Matrices[byte](result)
	a.fresh, a.freshSize, a.cacheSize, a.resultSize = fresh.Bytes(), added*a.rowSize, length*a.rowSize, shape[2]*a.rowSize
	moved := a.resultSize
	if a.inPlace {
		moved = a.freshSize
	}
	kit.RunJob(c, shape[0]*shape[1], moved/8, a)
	return nil
}

// stacks reports whether two tensors of heads differ only in their lengths.
func stacks(cache, fresh *tensor.Tensor) bool {
	a, b := cache.Shape(), fresh.Shape()
	return cache.DType() == fresh.DType() && cache.DType().IsPlain() && len(a) == headRank && len(b) == headRank && a[:2].Equal(b[:2]) && a[3] == b[3]
}

func keptRows(c *op.Call, batch, length int) []int64 {
	kept := kit.WideIndices(c, c.In(2))
	if c.In(3) == nil || len(kept) != batch && len(kept) != 1 {
		op.Check(kit.Misfit("want a length for each of %d sequences, and a total", batch))
	}
	for _, rows := range kept {
		if rows < 0 || rows > int64(length) {
			op.Check(kit.Misfit("a sequence's length asks for %d earlier rows, but the cache has %d", rows, length))
		}
	}
	return kept
}

func (a appendJob) Run(lo, hi int) {
	for head := lo; head < hi; head++ {
		result, kept := a.result[head*a.resultStride:][:a.resultSize], a.cacheSize
		if a.kept != nil {
			kept = int(a.kept[head/a.heads%len(a.kept)]) * a.rowSize
		}
		if !a.inPlace {
			copy(result, a.cache[head*a.cacheStride:][:kept])
		}
		clear(result[kept+copy(result[kept:], a.fresh[head*a.freshSize:][:a.freshSize]):])
	}
}

// GroupHeads stands for the way that models repeat each head of keys or values for the queries that share it:
// Reshape(BroadcastTo(x with a new axis 2, spread), shape). Inputs: x, spread, shape.
// Output 0 is x itself if only its heads are repeated, which Attention can do, and else that result. The other two are
// the result's shape and its number of heads.
type GroupHeads struct{ Reshape array.Reshape }

func (GroupHeads) Spec() graph.Spec { return graph.Spec{Name: "GroupHeads", Inputs: 3, Outputs: 3} }

func (GroupHeads) Infer(in []graph.Desc) []graph.Desc {
	rank := kit.KnownCount(in[2])
	return []graph.Desc{kit.DescribeRank(in[0].DType, rank), graph.Describe(tensor.Int64, rank), graph.Describe(tensor.Int64)}
}

func (o GroupHeads) Run(c *op.Call) error {
	var spreadRoom, shapeRoom kit.Dims
	x, spread, shape := c.In(0), kit.AppendShapeInput(spreadRoom[:0], c.In(1)), kit.AppendInts(shapeRoom[:0], c.In(2))
	if !repeatsHeads(x.Shape(), spread, shape) {
		x = c.Apply(array.BroadcastTo{Mutual: true}, c.Apply(array.ExpandDims{}, memory.Dense(x), lengthAxis), c.In(1))
		x = c.Apply(o.Reshape, x, c.In(2))
		shape = x.Shape()
	}
	c.Set(0, x)
	kit.SetIndices(c, 1, tensor.Int64, shape, len(shape))
	kit.SetIndices(c, 2, tensor.Int64, shape[1:2])
	return nil
}

// repeatsHeads reports whether spreading and reshaping only repeat each head. If so, it fills in the shape's -1.
func repeatsHeads(x tensor.Shape, spread, shape []int) bool {
	if len(x) != headRank || len(spread) != headRank+1 || len(shape) != headRank || x.Len() == 0 || spread[2] < 1 {
		return false
	}
	want := tensor.Shape{x[0], kit.DimProduct(x[1], spread[2]), x[2], x[3]}
	for axis, dim := range [...]int{spread[0], spread[1], spread[3], spread[4]} {
		if dim != 1 && dim != x[axis] {
			return false
		}
	}
	if rest := slices.Index(shape, -1); rest >= 0 {
		shape[rest] = want[rest]
	}
	return want.Equal(shape) && want[1] > 0
}
