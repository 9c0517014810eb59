package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/control"
)

func init() {
	register(table{
		"Assert": func(n *node) []graph.Port { return n.As(control.Assert{Show: n.Integer("summarize", 3)}) },

		// The library prints nothing.
		"Print": func(n *node) []graph.Port {
			n.Ignore("U", "message", "first_n", "summarize")
			return []graph.Port{n.In(0)}
		},
		"PrintV2": discard("output_stream", "end"),
	})
}
