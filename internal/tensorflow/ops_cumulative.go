package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

func init() {
	register(table{"Cumsum": cumulative(false), "Cumprod": cumulative(true)})
}

func cumulative(product bool) mapping {
	return func(n *node) []graph.Port {
		return n.as(ops.Cumulative{Product: product, Exclusive: n.flag("exclusive", false), Reverse: n.flag("reverse", false)})
	}
}
