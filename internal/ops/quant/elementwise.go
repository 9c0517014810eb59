package quant

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels/integer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// byteRun is the number of bytes in one item of parallel work.
const byteRun = 1024

// eachByteRun calls body on ranges that cover n bytes.
func eachByteRun(c *op.Call, n, runCost int, body func(lo, hi int)) {
	c.Parallel((n+byteRun-1)/byteRun, runCost, func(lo, hi int) { body(lo*byteRun, min(hi*byteRun, n)) })
}

// Add adds two tensors of bytes, which broadcast, and quantises the sum.
// Inputs: a with its one scale and zero point, the same of b, and the result's scale and zero point.
type Add struct{ Clip Clip }

func (Add) Spec() graph.Spec { return graph.Spec{Name: "QuantizedAdd", Inputs: 8, Outputs: 1} }

func (Add) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.InferBroadcast(in[7].DType, in[0], in[3]))
}

func (o Add) Run(c *op.Call) error {
	in := c.Inputs()
	a, b := in[0], in[3]
	checkBytes(a, in[2])
	checkBytes(b, in[5])
	if !a.Shape().Equal(b.Shape()) {
		sum := binary(c, elementwise.Add, c.Apply(Dequantize{}, in[:3]...), c.Apply(Dequantize{}, in[3:6]...))
		c.Set(0, o.Clip.quantize(c, sum, in[6], in[7]))
		return nil
	}
	sum := integer.Sum{A: quantizerOf(c, in[1], in[2]), B: quantizerOf(c, in[4], in[5]), Levels: o.Clip.levels(quantizerOf(c, in[6], in[7]))}
	y := c.OutputOver(0, in[7].DType(), a.Shape(), 0, 3).Bytes()
	eachByteRun(c, len(y), byteRun/8, func(lo, hi int) { sum.Add(y[lo:hi], a.Bytes()[lo:], b.Bytes()[lo:]) })
	return nil
}

// Lookup gives a table's entry for each byte of x, read as unsigned. Inputs: x, and the table of 256 bytes.
type Lookup struct{}

func (Lookup) Spec() graph.Spec { return graph.Spec{Name: "QuantizedLookup", Inputs: 2, Outputs: 1} }

func (Lookup) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(in[1].DType)) }

func (Lookup) Run(c *op.Call) error {
	x, table := c.In(0), c.In(1)
	if checkBytes(x, nil); !isByte(table.DType()) || table.Len() != 256 {
		return fmt.Errorf("want a table of 256 bytes, got %s", table)
	}
	y := c.OutputOver(0, table.DType(), x.Shape(), 0).Bytes()
	eachByteRun(c, len(y), byteRun/5, func(lo, hi int) { integer.LookUp(y[lo:hi], x.Bytes()[lo:], (*[256]byte)(table.Bytes())) })
	return nil
}
