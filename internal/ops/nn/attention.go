package nn

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Attention gives softmax(q·k * Scale + mask)·v, for float32 tensors of one rank. Inputs: q, k, v, and those below.
// A pass makes it, and vouches for the permutations. K and v may have room (see memory.WithRoom).
type Attention struct {
	Scale float32
	// Orders are the transposes that make q, k and v ready to multiply. Result is the transpose of the product, and keeps its last axis.
	Orders [3][]int
	Result []int
}

// The optional inputs of Attention. The last two say how many heads k and v stand for on axis 1. If they have fewer,
// each serves several in a row.
const (
	MaskInput = 3 + iota
	KeyHeadsInput
	ValueHeadsInput
)

// headsAt returns the number in one of those inputs, or zero.
func headsAt(c *op.Call, input int) int {
	if c.In(input) == nil {
		return 0
	}
	return kit.IntOf(c.In(input))
}

func (Attention) Spec() graph.Spec {
	return graph.Spec{Name: "Attention", Inputs: 3, Optional: 3, Outputs: 1}
}

func (o Attention) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeRank(in[0].DType, max(len(o.Result), in[min(len(in)-1, MaskInput)].Rank())))
}

func (o Attention) Cost(in, out []graph.Desc) float64 {
	keys := in[1].Dim(o.Orders[1][len(o.Result)-1])
	return 4 * float64(max(keys, 1)) * op.Elements(out[0])
}

// axesView is a tensor's elements under transposed axes. An axis of length one has the stride zero, so it broadcasts.
type axesView struct {
	data           []float32
	shape, strides kit.Dims
	rank           int
	repeats        int // how many indices of axis 1 share their elements
}

func viewOf(t *tensor.Tensor, order []int) (v axesView) {
	v.data, v.rank, v.repeats = op.Values[float32](t), len(order), 1
	var stored kit.Dims
	copy(stored[:], t.Shape())
	if memory.HasRoom(t) {
		var stride int
		v.data, stride = memory.Matrices[float32](t)
		stored[t.Rank()-2] = stride / stored[t.Rank()-1]
	}
	missing := len(order) - t.Rank()
	for i, axis := range order {
		v.shape[i] = 1
		if axis >= missing && t.Shape()[axis-missing] != 1 {
			v.shape[i], v.strides[i] = t.Shape()[axis-missing], tensor.Shape(stored[axis-missing+1:t.Rank()]).Len()
		}
	}
	return v
}

// repeatTo makes the view show so many heads.
func (v *axesView) repeatTo(heads int) {
	if heads > 0 && heads%v.shape[1] == 0 {
		v.shape[1], v.repeats = heads, heads/v.shape[1]
	}
}

func (v *axesView) rows() int    { return v.shape[v.rank-2] }
func (v *axesView) columns() int { return v.shape[v.rank-1] }

// isMatrices reports whether the kernels can read the last two axes where they lie.
func (v *axesView) isMatrices() bool { return v.strides[v.rank-1] <= 1 || v.strides[v.rank-2] <= 1 }

// from returns the elements from a row of one matrix of the batch on.
func (v *axesView) from(batch tensor.Shape, index, row int) []float32 {
	offset := row * v.strides[v.rank-2]
	for axis := len(batch) - 1; axis >= 0; axis-- {
		at := index % batch[axis]
		if axis == 1 {
			at /= v.repeats
		}
		offset += at * v.strides[axis]
		index /= batch[axis]
	}
	return v.data[offset:]
}

func (v *axesView) matrix(batch tensor.Shape, index, row int) kernels.Matrix {
	data := v.from(batch, index, row)
	if across := v.strides[v.rank-1]; across > 1 {
		return kernels.Matrix{Data: data, Stride: across, Transposed: true}
	}
	return kernels.Matrix{Data: data, Stride: max(v.strides[v.rank-2], v.columns())}
}

// attentionKernel is the work of one Attention, in chunks of some rows of one head.
type attentionKernel struct {
	q, k, v, mask, y    axesView
	batch               kit.Dims
	scale               float32
	step, block, blocks int // rows at a time, rows in a chunk, and chunks in a head
	together            int // heads in a chunk, if there are few queries
	stop                *atomic.Bool
}

var (
	attentionLauncher kit.Launcher[attentionKernel, *attentionKernel]
	scoreBuffers      = sync.Pool{New: func() any { return new([]float32) }}
)

func (o Attention) Run(c *op.Call) error {
	a := attentionKernel{scale: o.Scale}
	if !o.view(c, &a) {
		o.runApart(c)
		return nil
	}
	rank := len(o.Result)
	var product, shape, back kit.Dims
	copy(product[:], a.batch[:])
	product[rank-2], product[rank-1] = a.q.rows(), a.v.columns()
	for i, axis := range o.Result {
		shape[i], back[axis] = product[axis], i
	}
	a.y = viewOf(c.Output(0, tensor.Float32, shape[:rank]...), back[:rank])
	attentionLauncher.Run(c, &a)
	return nil
}

// view fills in a's inputs, and reports whether their shapes are those that the fused kernel handles.
func (o Attention) view(c *op.Call, a *attentionKernel) bool {
	rank := len(o.Result)
	for i, t := range c.Inputs() {
		if t != op.Absent && (t.Len() == 0 || t.Rank() > rank || t.Rank() < rank && i < 3 || rank > len(a.batch)) {
			return false
		}
	}
	a.q, a.k, a.v = viewOf(c.In(0), o.Orders[0]), viewOf(c.In(1), o.Orders[1]), viewOf(c.In(2), o.Orders[2])
	a.k.repeatTo(headsAt(c, KeyHeadsInput))
	a.v.repeatTo(headsAt(c, ValueHeadsInput))
	fits := a.q.columns() == a.k.rows() && a.k.columns() == a.v.rows() && a.q.isMatrices() && a.k.isMatrices() && a.v.isMatrices()
	if mask := c.In(MaskInput); mask != nil {
		inOrder := kit.Dims{0, 1, 2, 3, 4, 5, 6, 7}
		a.mask = viewOf(mask, inOrder[:rank])
		fits = fits && a.mask.columns() == a.k.columns() && (a.mask.rows() == 1 || a.mask.rows() == a.q.rows())
	}
	for axis := range rank - 2 {
		lengths := [...]int{a.q.shape[axis], a.k.shape[axis], a.v.shape[axis], max(a.mask.shape[axis], 1)}
		a.batch[axis] = max(lengths[0], lengths[1], lengths[2], lengths[3])
		for _, length := range lengths {
			fits = fits && (length == 1 || length == a.batch[axis])
		}
	}
	return fits
}

// runApart is the definition, for unusual shapes and for the errors of wrong ones.
func (o Attention) runApart(c *op.Call) {
	ready := func(t *tensor.Tensor, order []int) *tensor.Tensor {
		return c.Apply(array.Transpose{}, t, kit.TensorOfInts(c, tensor.Int64, order, len(order)))
	}
	scores := c.Apply(linear.MatMul{}, ready(c.In(0), o.Orders[0]), ready(repeated(c, c.In(1), headsAt(c, KeyHeadsInput)), o.Orders[1]))
	scores = c.Apply(elementwise.Binary{Fn: elementwise.Mul}, scores, tensor.Scalar(o.Scale))
	if mask := c.In(MaskInput); mask != nil {
		scores = c.Apply(elementwise.Binary{Fn: elementwise.Add}, scores, mask)
	}
	values := ready(repeated(c, c.In(2), headsAt(c, ValueHeadsInput)), o.Orders[2])
	c.Set(0, ready(c.Apply(linear.MatMul{}, c.Apply(Softmax{Axis: -1}, scores), values), o.Result))
}

// repeated returns keys or values as the dense tensor that they stand for.
func repeated(c *op.Call, t *tensor.Tensor, heads int) *tensor.Tensor {
	t = memory.Dense(t)
	if heads == 0 || t.Rank() != headRank || t.Shape()[1] == 0 || heads%t.Shape()[1] != 0 {
		return t
	}
	s := t.Shape()
	spread := kit.BroadcastTensor(c, c.View(t, 0, s[0], s[1], 1, s[2], s[3]), []int{s[0], s[1], heads / s[1], s[2], s[3]})
	return c.View(spread, 0, s[0], heads, s[2], s[3])
}

func (a *attentionKernel) heads() tensor.Shape { return a.batch[:a.q.rank-2] }

func (a *attentionKernel) StopWhen(flag *atomic.Bool) { a.stop = flag }

func (a *attentionKernel) Split(threads int) int {
	a.together = a.sharers()
	if a.together > 0 {
		return a.heads().Len() / a.together
	}
	// Each chunk packs k and v for itself, so it takes a whole head if the threads then get even shares.
	// Else it takes whole steps, since a product of few rows is rounded in another way.
	const chunksPerThread = 4
	heads, rows, blocks := a.heads().Len(), a.q.rows(), 1
	if heads%threads != 0 {
		blocks = ceilDiv(chunksPerThread*threads, heads)
	}
	a.step = a.rowsAtOnce()
	a.block = ceilDiv(ceilDiv(rows, a.step), blocks) * a.step
	a.blocks = ceilDiv(rows, a.block)
	return heads * a.blocks
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// rowsAtOnce is how many queries have their scores at one time: a few tiles, even if their scores then leave the cache.
func (a *attentionKernel) rowsAtOnce() int {
	const mostRows, mostScores = 60, 1 << 22
	most := min(max(mostScores/a.k.columns(), 1), mostRows)
	return ceilDiv(a.q.rows(), ceilDiv(a.q.rows(), most))
}

// leastPairedQueries repay the time that it takes to pack keys and values for pairs.
const leastPairedQueries = 128

// packedHead is the keys and values of one head, for a chunk that goes through them more than once.
type packedHead struct{ k, v kernels.Packed }

var packedHeads = sync.Pool{New: func() any { return new(packedHead) }}

func (a *attentionKernel) Run(chunk int) {
	if a.together > 0 {
		a.runFew(chunk * a.together)
		return
	}
	heads, head, first := a.heads(), chunk/a.blocks, chunk%a.blocks*a.block
	end, keys, step := min(first+a.block, a.q.rows()), a.k.columns(), a.step
	buffer := borrowScores(min(step, end-first) * keys)
	defer scoreBuffers.Put(buffer)
	scores := kernels.Product{Depth: a.k.rows(), Columns: keys, B: a.k.matrix(heads, head, 0), C: *buffer, CStride: keys}
	result := kernels.Product{Depth: keys, Columns: a.v.columns(), A: kernels.Matrix{Data: *buffer, Stride: keys}, B: a.v.matrix(heads, head, 0)}
	if a.q.rows() > step {
		packed := packedHeads.Get().(*packedHead)
		defer packedHeads.Put(packed)
		repack := (*kernels.Packed).Repack
		if a.q.rows() >= leastPairedQueries {
			repack = (*kernels.Packed).RepackForPairs
		}
		repack(&packed.k, scores.B, scores.Depth, scores.Columns)
		repack(&packed.v, result.B, result.Depth, result.Columns)
		scores.PackedB, result.PackedB = &packed.k, &packed.v
	}
	for ; first < end && !a.stop.Load(); first += step {
		rows, y := min(step, end-first), a.y.matrix(heads, head, first)
		scores.Rows, scores.A = rows, a.q.matrix(heads, head, first)
		a.multiply(&scores)
		a.weigh(scores.C[:rows*keys], head, first)
		result.Rows, result.C, result.CStride = rows, y.Data, y.Stride
		a.multiply(&result)
	}
}

// borrowScores returns so many floats, which go back to scoreBuffers.
func borrowScores(n int) *[]float32 {
	buffer := scoreBuffers.Get().(*[]float32)
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return buffer
}

func (a *attentionKernel) multiply(product *kernels.Product) {
	product.StopWhen(a.stop)
	product.RunAll()
}

// weigh turns the scores of some queries of one head into weights.
func (a *attentionKernel) weigh(scores []float32, head, firstQuery int) {
	keys, scale := a.k.columns(), a.scale
	if a.mask.data != nil || scale <= 0 {
		kernels.OpMul.EachWith(scores, scores, scale)
		scale = 1
	}
	if a.mask.data != nil {
		mask := kernels.Operand{Data: a.mask.from(a.heads(), head, firstQuery), RowStep: a.mask.strides[a.mask.rank-2], Step: 1}
		kernels.OpAdd.Combine(scores, keys, kernels.Operand{Data: scores, RowStep: keys, Step: 1}, mask)
	}
	kernels.SoftmaxRows(scores, scores, keys, scale)
}
