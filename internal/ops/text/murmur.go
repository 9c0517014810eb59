package text

import (
	"github.com/twmb/murmur3"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Murmur3 gives the 32-bit MurmurHash3 of each string, or of each number's bytes.
type Murmur3 struct {
	Seed uint32
	To   tensor.DType // uint32 or int32
}

func (Murmur3) Spec() graph.Spec { return graph.Spec{Name: "Murmur3", Inputs: 1, Outputs: 1} }

func (o Murmur3) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(o.To)) }

func (o Murmur3) Run(c *op.Call) error {
	x, p := c.In(0), kit.NewPoller(c)
	hashes, size := kit.Raw[uint32](c.Output(0, o.To, x.Shape()...)), x.DType().Size()
	if x.DType().IsPlain() {
		for i := range hashes {
			p.Spend(kit.FormulaCost)
			hashes[i] = murmur3.SeedSum32(o.Seed, x.Bytes()[i*size:][:size])
		}
		return nil
	}
	for i, s := range op.Values[string](x) {
		p.Spend(kit.TextCost(s))
		hashes[i] = murmur3.SeedStringSum32(o.Seed, s)
	}
	return nil
}
