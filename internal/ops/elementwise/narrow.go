package elementwise

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Narrow makes float16 of a result that was computed in float32. Unlike a Cast, it is no promise to round:
// a Cast back to float32 may read its input instead.
type Narrow struct{}

func (Narrow) Spec() graph.Spec { return graph.Spec{Name: "Narrow", Inputs: 1, Outputs: 1} }

func (Narrow) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Float16)) }

func (Narrow) Run(c *op.Call) error { return Cast{To: tensor.Float16}.Run(c) }
