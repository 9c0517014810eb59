package passes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/passes/internal/sink"
	"github.com/gerun/gerun/tensor"
)

// netOutput gives the graph its one sink, with a data edge from each output and a control edge from each target.
func netOutput(g *graph.Graph, c *Config) error {
	if existing := g.Sink(); existing != nil {
		return sink.Finish(g, existing, c.Targets)
	}
	retvals, err := sink.SortedRetvals(g)
	if err != nil {
		return err
	}
	plan := &sink.Plan{}
	switch {
	case len(c.Outputs) > 0:
		err = plan.AddNamed(g, c.Outputs)
	case len(retvals) > 0:
		plan.AddDeclared(g, retvals, false)
	case len(c.Targets) == 0:
		err = plan.AddLeaves(g)
	}
	if err != nil {
		return err
	}
	if err := convertOutputs(g, plan, c); err != nil {
		return err
	}
	return sink.Finish(g, plan.Build(g), c.Targets)
}

// convertOutputs puts the user's output formats and types before the sink.
func convertOutputs(g *graph.Graph, s *sink.Plan, c *Config) error {
	names := slices.AppendSeq(slices.Sorted(maps.Keys(c.OutputTypes)), maps.Keys(c.OutputFormats))
	for _, name := range names {
		if name != "" && !slices.ContainsFunc(s.Outputs, func(o graph.Output) bool { return o.Name == name }) {
			return fmt.Errorf("a type or format is given for %q, which is not an output", name)
		}
	}
	for i, output := range s.Outputs {
		source := s.Ports[i].Node
		dtype := cmp.Or(c.OutputTypes[output.Name], c.OutputTypes[""])
		format := cmp.Or(c.OutputFormats[output.Name], c.OutputFormats[""])
		if format == graph.NC1HWC0 && dtype != tensor.Unknown && dtype != tensor.Float16 {
			return fmt.Errorf("output %q: the format NC1HWC0 is float16, not %s", output.Name, dtype)
		}
		if format != "" {
			from := cmp.Or(statedFormat(source), c.Format, graph.NHWC)
			relayout := array.Relayout{From: from, To: format, OnlyImages: c.OutputFormats[output.Name] == ""}
			s.Ports[i] = rewrite.Derive(g, source, "format", relayout, s.Ports[i]).Out(0)
		}
		if dtype != tensor.Unknown {
			s.Ports[i] = rewrite.Derive(g, source, "type", elementwise.Cast{To: dtype}, s.Ports[i]).Out(0)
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
