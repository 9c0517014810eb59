package linear

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Diagonal k of a matrix holds the elements whose column is their row plus k.

// lastMatrix splits a shape into a batch of matrices, or ends the running kernel.
func lastMatrix(shape tensor.Shape) (batch, rows, columns int) {
	last := len(shape) - 1
	if last < 1 {
		op.Check(fmt.Errorf("want matrices, got rank %d", len(shape)))
	}
	return shape[:last-1].Len(), shape[last-1], shape[last]
}

// keepBand returns x with zeros outside the diagonals from lowest to highest.
func keepBand(c *op.Call, x *tensor.Tensor, lowest, highest int) *tensor.Tensor {
	batch, rows, columns := lastMatrix(x.Shape())
	lowest, highest = min(max(lowest, -rows), columns), min(max(highest, -rows), columns)
	result, p := kit.ZeroedTensor(c, x.DType(), x.Shape()...), kit.NewPoller(c)
	for row := 0; row < rows && x.Len() > 0; row++ {
		p.Spend(kit.ScatteredCost + batch*columns)
		if lo, hi := max(row+lowest, 0), min(row+highest+1, columns); lo < hi {
			at := row*columns + lo
			kit.CopyStrided(c, result, at, x, at, []kit.StridedDim{{Count: batch, From: rows * columns, To: rows * columns}, {Count: hi - lo, From: 1, To: 1}})
		}
	}
	return result
}

// BandPart keeps a band around each matrix's main diagonal, and zeroes the rest.
// Inputs: x, and how many diagonals to keep below and above, where a negative number means all.
type BandPart struct{}

func (BandPart) Spec() graph.Spec { return graph.Spec{Name: "BandPart", Inputs: 3, Outputs: 1} }

func (BandPart) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (BandPart) Run(c *op.Call) error {
	reach := func(t *tensor.Tensor) int {
		if n := kit.IntOf(t); n >= 0 {
			return n
		}
		return math.MaxInt
	}
	c.Set(0, keepBand(c, c.In(0), -reach(c.In(1)), reach(c.In(2))))
	return nil
}

// Triangle keeps diagonal k of each matrix and all below, or above, and zeroes the rest. Inputs: x, and optionally k (else 0).
type Triangle struct{ Upper bool }

func (Triangle) Spec() graph.Spec {
	return graph.Spec{Name: "Triangle", Inputs: 1, Optional: 1, Outputs: 1}
}

func (Triangle) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Triangle) Run(c *op.Call) error {
	lowest, highest := math.MinInt, 0
	if c.In(1) != nil {
		highest = kit.IntOf(c.In(1))
	}
	if o.Upper {
		lowest, highest = highest, math.MaxInt
	}
	c.Set(0, keepBand(c, c.In(0), lowest, highest))
	return nil
}

// DiagonalAlignment says where the shorter diagonals of a band lie in their rows, when it is packed as a matrix with the highest first.
// The ops that use it take k as one diagonal, which is packed as a vector, or as the lowest and highest of a band.
type DiagonalAlignment struct{ UpperRight, LowerRight bool }

// packedBand is a band of a batch of matrices.
type packedBand struct{ lowest, highest, batch, rows, columns int }

func bandLimits(k *tensor.Tensor) (lowest, highest int) {
	var room kit.Dims
	limits := kit.AppendInts(room[:0], k)
	if len(limits) == 0 || len(limits) > 2 || limits[0] > limits[len(limits)-1] ||
		limits[0] < math.MinInt32 || limits[len(limits)-1] > math.MaxInt32 {
		op.Check(fmt.Errorf("want one diagonal, or a lowest and a highest, got %s", kit.FormatInts(limits)))
	}
	return limits[0], limits[len(limits)-1]
}

// bandOf returns a band of matrices of the given shape, and the shape that it is packed in.
func bandOf(shape tensor.Shape, k *tensor.Tensor) (b packedBand, packed []int) {
	b.lowest, b.highest = bandLimits(k)
	b.batch, b.rows, b.columns = lastMatrix(shape)
	if b.longest() < 0 {
		op.Check(fmt.Errorf("diagonals %d to %d are out of range for %d by %d", b.lowest, b.highest, b.rows, b.columns))
	}
	packed = slices.Clone(shape[:len(shape)-2])
	if b.lowest < b.highest {
		packed = append(packed, b.highest-b.lowest+1)
	}
	return b, append(packed, b.longest())
}

func (b packedBand) longest() int { return min(b.rows+min(b.highest, 0), b.columns-max(b.lowest, 0)) }

// transfer copies the band from packed into the matrices, or the other way.
func (b packedBand) transfer(c *op.Call, matrices, packed *tensor.Tensor, align DiagonalAlignment, unpack bool) {
	kit.SameTypes(matrices, packed)
	p := kit.NewPoller(c)
	for k := b.highest; k >= b.lowest && packed.Len() > 0; k-- {
		p.Spend(kit.ScatteredCost * b.batch * b.longest())
		length := max(min(b.rows+min(k, 0), b.columns-max(k, 0)), 0)
		inMatrix, inPacked := max(-k, 0)*b.columns+max(k, 0), (b.highest-k)*b.longest()
		if (k < 0 || align.UpperRight) && (k > 0 || align.LowerRight) {
			inPacked += b.longest() - length
		}
		area, each := b.rows*b.columns, packed.Len()/b.batch
		if unpack {
			kit.CopyStrided(c, matrices, inMatrix, packed, inPacked, []kit.StridedDim{{Count: b.batch, From: each, To: area}, {Count: length, From: 1, To: b.columns + 1}})
		} else {
			kit.CopyStrided(c, packed, inPacked, matrices, inMatrix, []kit.StridedDim{{Count: b.batch, From: area, To: each}, {Count: length, From: b.columns + 1, To: 1}})
		}
	}
}

// setBand overwrites a band of the matrices.
func setBand(c *op.Call, matrices, packed, k *tensor.Tensor, align DiagonalAlignment) {
	band, want := bandOf(matrices.Shape(), k)
	if !packed.Shape().Equal(want) {
		op.Check(fmt.Errorf("that band of %s is packed as %v, not as %s", matrices, want, packed.Shape()))
	}
	band.transfer(c, matrices, packed, align, true)
}

// paddedTensor allocates a tensor of x's type, full of padding, or of zeros if that is nil.
func paddedTensor(c *op.Call, x, padding *tensor.Tensor, shape []int) *tensor.Tensor {
	if padding == nil {
		return kit.ZeroedTensor(c, x.DType(), shape...)
	}
	kit.SameTypes(x, padding)
	return kit.FilledWith(c, kit.SingleElement(padding), shape)
}

// inferBandRank describes x with a rank that changes by one if k is a single diagonal.
func inferBandRank(x, k graph.Desc, change int) []graph.Desc {
	limits, _ := kit.KnownInts(k)
	if len(limits) == 0 || !x.Ranked {
		return kit.OnlyType(x.DType)
	}
	if limits[0] != limits[len(limits)-1] {
		change = 0
	}
	return kit.One(kit.DescribeRank(x.DType, x.Rank()+change))
}

// GetDiagonals packs a band of each matrix. Inputs: x, k, and optionally the padding.
type GetDiagonals struct{ Align DiagonalAlignment }

func (GetDiagonals) Spec() graph.Spec {
	return graph.Spec{Name: "GetDiagonals", Inputs: 2, Optional: 1, Outputs: 1}
}

func (GetDiagonals) Infer(in []graph.Desc) []graph.Desc { return inferBandRank(in[0], in[1], -1) }

func (o GetDiagonals) Run(c *op.Call) error {
	band, shape := bandOf(c.In(0).Shape(), c.In(1))
	packed := paddedTensor(c, c.In(0), c.In(2), shape)
	band.transfer(c, c.In(0), packed, o.Align, false)
	c.Set(0, packed)
	return nil
}

// SetDiagonals gives matrices with a band replaced. Inputs: x, the packed band, k.
type SetDiagonals struct{ Align DiagonalAlignment }

func (SetDiagonals) Spec() graph.Spec { return graph.Spec{Name: "SetDiagonals", Inputs: 3, Outputs: 1} }

func (SetDiagonals) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o SetDiagonals) Run(c *op.Call) error {
	setBand(c, kit.OutputFromFirst(c), c.In(1), c.In(2), o.Align)
	return nil
}

// FromDiagonals makes matrices that hold a band. Inputs: the packed band, k, and optionally the rows, the columns and the padding.
// A size of -1 is the least that will do, and if both are the matrices are square.
type FromDiagonals struct{ Align DiagonalAlignment }

func (FromDiagonals) Spec() graph.Spec {
	return graph.Spec{Name: "FromDiagonals", Inputs: 2, Optional: 3, Outputs: 1}
}

func (FromDiagonals) Infer(in []graph.Desc) []graph.Desc { return inferBandRank(in[0], in[1], 1) }

func (o FromDiagonals) Run(c *op.Call) error {
	packed, batchRank := c.In(0), c.In(0).Rank()-1
	lowest, highest := bandLimits(c.In(1))
	if lowest < highest {
		batchRank--
	}
	if batchRank < 0 {
		return errors.New("the diagonals have too few dimensions")
	}
	longest := packed.Shape()[packed.Rank()-1]
	size, given := []int{longest - min(highest, 0), longest + max(lowest, 0)}, false
	for i := range size {
		if t := c.In(2 + i); t != nil && kit.IntOf(t) != -1 {
			size[i], given = kit.IntOf(t), true
		}
	}
	if !given {
		kit.FillRun(size, slices.Max(size))
	}
	matrices := paddedTensor(c, packed, c.In(4), slices.Concat([]int(packed.Shape()[:batchRank]), size))
	setBand(c, matrices, packed, c.In(1), o.Align)
	c.Set(0, matrices)
	return nil
}
