package array

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// DepthToSpace spreads each pixel's channels over a square of Block by Block pixels.
type DepthToSpace struct {
	Block int
	// ChannelMajor says that the channels are in the order (channel, row, column), not (row, column, channel).
	ChannelMajor bool
}

func (DepthToSpace) Spec() graph.Spec { return graph.Spec{Name: "DepthToSpace", Inputs: 1, Outputs: 1} }

func (o DepthToSpace) shape(x graph.Desc) ([4]int, bool) {
	channels, ok := kit.DimQuotient(x.Dim(3), kit.DimProduct(o.Block, o.Block))
	return [4]int{x.Dim(0), kit.DimProduct(x.Dim(1), o.Block), kit.DimProduct(x.Dim(2), o.Block), channels}, ok
}

func (o DepthToSpace) Infer(in []graph.Desc) []graph.Desc {
	shape, _ := o.shape(in[0])
	return kit.One(graph.Describe(in[0].DType, shape[:]...))
}

func (o DepthToSpace) Run(c *op.Call) error {
	x, s := c.In(0), c.In(0).Shape()
	shape, ok := o.shape(graph.Desc{Ranked: true, Shape: s})
	if !ok || len(s) != 4 {
		return fmt.Errorf("want images whose channels fill blocks of %d by %[1]d", o.Block)
	}
	split, perm := []int{s[0] * s[1], s[2], o.Block, o.Block, shape[3]}, []int{0, 2, 1, 3, 4}
	if o.ChannelMajor {
		split, perm = []int{s[0] * s[1], s[2], shape[3], o.Block, o.Block}, []int{0, 3, 1, 4, 2}
	}
	c.Set(0, Regroup(c, x, split, perm, shape[:]))
	return nil
}

// SpaceToDepth makes each square of Block by Block pixels one pixel, with channels in the order (row, column, channel).
type SpaceToDepth struct{ Block int }

func (SpaceToDepth) Spec() graph.Spec { return graph.Spec{Name: "SpaceToDepth", Inputs: 1, Outputs: 1} }

func (o SpaceToDepth) shape(x graph.Desc) ([4]int, bool) {
	height, heightOK := kit.DimQuotient(x.Dim(1), o.Block)
	width, widthOK := kit.DimQuotient(x.Dim(2), o.Block)
	return [4]int{x.Dim(0), height, width, kit.DimProduct(x.Dim(3), o.Block, o.Block)}, heightOK && widthOK
}

func (o SpaceToDepth) Infer(in []graph.Desc) []graph.Desc {
	shape, _ := o.shape(in[0])
	return kit.One(graph.Describe(in[0].DType, shape[:]...))
}

func (o SpaceToDepth) Run(c *op.Call) error {
	x := c.In(0)
	s, ok := o.shape(graph.Desc{Ranked: true, Shape: x.Shape()})
	if !ok || x.Rank() != 4 {
		return fmt.Errorf("want images that divide into blocks of %d by %[1]d", o.Block)
	}
	c.Set(0, Regroup(c, x, []int{s[0] * s[1], o.Block, s[2], o.Block * x.Shape()[3]}, []int{0, 2, 1, 3}, s[:]))
	return nil
}

// SpaceToBatch pads x, and makes a batch of its own from each position in a block.
// Inputs: x, the block's shape, and a row of (before, after) for each of its axes, which follow the batch.
type SpaceToBatch struct{}

func (SpaceToBatch) Spec() graph.Spec { return graph.Spec{Name: "SpaceToBatch", Inputs: 3, Outputs: 1} }

func (SpaceToBatch) Infer(in []graph.Desc) []graph.Desc { return inferBlocks(in, spaceToBatchShape) }

// inferBlocks serves SpaceToBatch and BatchToSpace.
func inferBlocks(in []graph.Desc, shapeOf func(from, block, margins []int) ([]int, error)) []graph.Desc {
	x := in[0]
	block, ok := kit.KnownInts(in[1])
	if !ok || len(block) >= x.Rank() {
		return kit.One(kit.DescribeRank(x.DType, x.Rank()))
	}
	from := slices.Clone(x.Shape)
	margins, ok := kit.KnownInts(in[2])
	if !ok {
		margins = make([]int, 2*len(block))
		kit.FillRun(from[1:1+len(block)], -1)
	}
	shape, err := shapeOf(from, block, margins)
	return kit.DescribeShape(x.DType, shape, err)
}

func checkBlocks(from, block, margins []int) error {
	if len(block) >= len(from) || len(margins) != 2*len(block) || kit.DimProduct(block...) <= 0 ||
		slices.ContainsFunc(margins, func(m int) bool { return m < 0 || m > math.MaxInt32 }) {
		return fmt.Errorf("blocks of %v with margins %v do not suit rank %d", block, margins, len(from))
	}
	return nil
}

func spaceToBatchShape(from, block, pads []int) ([]int, error) {
	if err := checkBlocks(from, block, pads); err != nil {
		return nil, err
	}
	shape := slices.Clone(from)
	shape[0] = kit.DimProduct(from[0], kit.DimProduct(block...))
	for i, size := range block {
		if from[i+1] < 0 {
			continue
		}
		padded := from[i+1] + pads[2*i] + pads[2*i+1]
		shape[i+1] = padded / size
		if padded%size != 0 {
			return nil, kit.Misfit("a padded length of %d does not divide into blocks of %d", padded, size)
		}
	}
	return shape, nil
}

func (SpaceToBatch) Run(c *op.Call) error {
	x, block, pads := c.In(0), kit.AppendInts(nil, c.In(1)), kit.AppendInts(nil, c.In(2))
	shape := op.Must(spaceToBatchShape(x.Shape(), block, pads))
	margins, split, within, across := make([]PadMargin, x.Rank()), []int{x.Shape()[0]}, []int{}, []int{0}
	for i, size := range block {
		margins[i+1] = PadMargin{pads[2*i], pads[2*i+1]}
		split, across, within = append(split, shape[i+1], size), append(across, 2*i+1), append(within, 2*i+2)
	}
	perm := slices.Concat(within, across, []int{len(split)})
	c.Set(0, Regroup(c, Pad{}.Apply(c, x, margins, nil), append(split, x.Shape()[len(block)+1:].Len()), perm, shape))
	return nil
}

// BatchToSpace undoes SpaceToBatch. Inputs: x, the block's shape, and a row of (before, after) to crop from each of its axes.
type BatchToSpace struct{}

func (BatchToSpace) Spec() graph.Spec { return graph.Spec{Name: "BatchToSpace", Inputs: 3, Outputs: 1} }

func (BatchToSpace) Infer(in []graph.Desc) []graph.Desc { return inferBlocks(in, batchToSpaceShape) }

func batchToSpaceShape(from, block, crops []int) ([]int, error) {
	if err := checkBlocks(from, block, crops); err != nil {
		return nil, err
	}
	batch, ok := kit.DimQuotient(from[0], kit.DimProduct(block...))
	if !ok {
		return nil, fmt.Errorf("a batch of %d does not divide into blocks of %v", from[0], block)
	}
	shape := append([]int{batch}, from[1:]...)
	for i, size := range block {
		if from[i+1] < 0 {
			continue
		}
		shape[i+1] = kit.DimProduct(from[i+1], size) - crops[2*i] - crops[2*i+1]
		if shape[i+1] < 0 {
			return nil, fmt.Errorf("crops %v leave nothing of axis %d", crops, i+1)
		}
	}
	return shape, nil
}

func (BatchToSpace) Run(c *op.Call) error {
	x, block, crops := c.In(0), kit.AppendInts(nil, c.In(1)), kit.AppendInts(nil, c.In(2))
	shape, n := op.Must(batchToSpaceShape(x.Shape(), block, crops)), len(block)
	split := slices.Concat(block, shape[:1], x.Shape()[1:n+1], []int{x.Shape()[n+1:].Len()})
	margins, whole, perm := make([]PadMargin, x.Rank()), slices.Clone(shape), []int{n}
	for i, size := range block {
		margins[i+1], whole[i+1] = PadMargin{-crops[2*i], -crops[2*i+1]}, x.Shape()[i+1]*size
		perm = append(perm, n+1+i, i)
	}
	c.Set(0, Pad{}.Apply(c, Regroup(c, x, split, append(perm, 2*n+1), whole), margins, nil))
	return nil
}
