package linear

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/kernels/lowbit"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BlockMatMul multiplies float32 rows by a Depth×Columns matrix that is quantised in blocks. Each of its columns is a row
// of levels, padded to whole blocks. Inputs: a, the levels, a bias and a residual (see BiasInput), and those below.
type BlockMatMul struct {
	Blocking
	Depth, Columns int
	Rounded        bool // a may be rounded to 8 bits, block by block
	Activation     kernels.Activation
}

// The further inputs of BlockMatMul. All but the scales are optional.
const (
	ScalesInput = 4
	ZerosInput  = 5
	GroupsInput = 6 // for each row of the matrix, the block whose scale and zero it takes, as int32
	GateInput   = 7 // multiplies the result, after the activation
)

func (BlockMatMul) Spec() graph.Spec {
	return graph.Spec{Name: "BlockMatMul", Inputs: 2, Optional: 6, Outputs: 1}
}

func (o BlockMatMul) Infer(in []graph.Desc) []graph.Desc {
	if in[0].Rank() < 1 {
		return kit.OnlyType(tensor.Float32)
	}
	addends := slices.Concat(in[BiasInput:min(len(in), ScalesInput)], in[min(len(in), GateInput):])
	rows := graph.Describe(tensor.Float32, in[0].Shape[:in[0].Rank()-1]...)
	return inferAddends(kit.WithLastAxis(rows, o.Columns), addends)
}

func (o BlockMatMul) Cost(_, out []graph.Desc) float64 {
	return 2 * float64(o.Depth) * op.Elements(out[0])
}

// Blocks checks the weights, which are the levels, the scales, the zeros and the groups.
func (o BlockMatMul) Blocks(weights ...*tensor.Tensor) (*lowbit.Blocks, error) {
	b, err := o.blocks(o.Columns, o.Depth, weights[0], weights[1], weights[2])
	if err != nil {
		return nil, err
	}
	if weights[0].Len() != o.Columns*b.ColumnBytes() {
		return nil, fmt.Errorf("want %d rows of %d bytes as weights, got %s", o.Columns, b.ColumnBytes(), weights[0])
	}
	if groups := weights[3]; groups != nil {
		b.Groups, err = tensor.Data[int32](groups)
		// The padding may have groups too.
		b.Groups = b.Groups[:min(len(b.Groups), o.Depth)]
		if err != nil || len(b.Groups) != o.Depth || slices.Min(b.Groups) < 0 || int(slices.Max(b.Groups)) >= b.PerColumn() {
			return nil, fmt.Errorf("want %d group indices of type int32, each from 0 to %d", o.Depth, b.PerColumn()-1)
		}
	}
	return b, nil
}

func (o BlockMatMul) Prepare(in []graph.Desc) (op.Kernel, []int) {
	weights, given, constant := constantsAt(in, 1, ScalesInput, ZerosInput, GroupsInput)
	if !constant {
		return nil, nil
	}
	b, err := o.Blocks(weights...)
	if err != nil || !WorthKeepingPacked(o.Depth*o.Columns, o.Columns) {
		return nil, nil
	}
	return &narrowProduct{sharedBlocks(b), o.Rounded, o.Activation}, given
}

func (o BlockMatMul) Run(c *op.Call) error {
	b := op.Must(o.Blocks(c.In(1), c.In(ScalesInput), c.In(ZerosInput), c.In(GroupsInput)))
	CheckPacking(c, o.Depth*o.Columns, o.Columns)
	return (&narrowProduct{b.Pack(), o.Rounded, o.Activation}).Run(c)
}

// narrowProduct is the kernel for weights of fewer than 32 bits, whether they are levels or floats.
type narrowProduct struct {
	weights    *lowbit.Weights
	rounded    bool
	activation kernels.Activation
}

var narrowLauncher kit.Launcher[lowbit.Product, *lowbit.Product]

func (k *narrowProduct) Run(c *op.Call) error {
	var room kit.Dims
	a, gate, depth := c.In(0), c.In(GateInput), k.weights.Depth()
	if a.Rank() == 0 || kit.DimFromEnd(a.Shape(), 1) != depth {
		return kit.Misfit("inner dimensions differ: want rows of %d, got %s", depth, a)
	}
	shape := append(append(room[:0], a.Shape()[:a.Rank()-1]...), k.weights.Columns())
	e := epilogue{bias: c.In(BiasInput), residual: c.In(ResidualInput), activation: k.activation}
	e.decide(tensor.Float32, shape)
	y := c.Output(0, tensor.Float32, shape...)
	m := lowbit.Product{Rows: a.Len() / depth, A: op.Values[float32](a), B: k.weights, C: op.Values[float32](y), Rounded: k.rounded, Epilogue: e.fused()}
	if gate != nil && !e.apart && gate.Shape().Equal(shape) {
		m.Gate, gate = op.Values[float32](gate), nil
	}
	if size := m.Room(); size > 0 {
		m.Staged = c.Alloc(tensor.Uint8, size).Bytes()
		kit.RunJob(c, m.Rows, depth/2, stageJob{m})
	}
	narrowLauncher.Run(c, &m)
	y = e.finish(c, y)
	if gate != nil {
		c.Set(0, c.Apply(elementwise.Binary{Fn: elementwise.Mul}, y, gate))
	}
	return nil
}

type stageJob struct{ product lowbit.Product }

func (s stageJob) Run(lo, hi int) { s.product.Stage(lo, hi) }
