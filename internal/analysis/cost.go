package analysis

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
)

// Cost estimates the floating-point operations of one run of any op. Unknown dimensions count as one.
func Cost(o graph.Op, inputs, outputs []graph.Desc) float64 {
	if coster, ok := o.(op.Coster); ok {
		return coster.Cost(inputs, outputs)
	}
	cost := 0.0
	if _, computes := o.(op.Op); computes {
		for _, d := range outputs {
			cost += op.Elements(d)
		}
	}
	return cost
}
