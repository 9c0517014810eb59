package passes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

// convert puts the user's output formats and types before the sink.
func (s *sinkPlan) convert(g *graph.Graph, c *Config) error {
	names := slices.AppendSeq(slices.Sorted(maps.Keys(c.OutputTypes)), maps.Keys(c.OutputFormats))
	for _, name := range names {
		if name != "" && !slices.ContainsFunc(s.outputs, func(o graph.Output) bool { return o.Name == name }) {
			return fmt.Errorf("a type or format is given for %q, which is not an output", name)
		}
	}
	for i, output := range s.outputs {
		source := s.ports[i].Node
		dtype := cmp.Or(c.OutputTypes[output.Name], c.OutputTypes[""])
		format := cmp.Or(c.OutputFormats[output.Name], c.OutputFormats[""])
		if format == graph.NC1HWC0 && dtype != tensor.Unknown && dtype != tensor.Float16 {
			return fmt.Errorf("output %q: the format NC1HWC0 is float16, not %s", output.Name, dtype)
		}
		if format != "" {
			from := cmp.Or(statedFormat(source), c.Format, graph.NHWC)
			relayout := ops.Relayout{From: from, To: format, OnlyImages: c.OutputFormats[output.Name] == ""}
			s.ports[i] = derive(g, source, "format", relayout, s.ports[i]).Out(0)
		}
		if dtype != tensor.Unknown {
			s.ports[i] = derive(g, source, "type", ops.Cast{To: dtype}, s.ports[i]).Out(0)
		}
	}
	return nil
}

// statedFormat is the layout that the op which made n's output states, if it does.
func statedFormat(n *graph.Node) graph.Format {
	for seen := map[*graph.Node]bool{}; n.Format == "" && graph.Is[graph.Identity](n) && len(n.Inputs()) == 1 && !seen[n]; {
		seen[n] = true
		n = n.In(0).Node
	}
	return n.Format
}
