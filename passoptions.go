package gerun

import (
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes"
)

// DisablePasses leaves out optional passes, by name. The results should not change, so this finds a pass at fault.
func DisablePasses(names ...string) Option {
	return func(s *settings) { s.passes.Disabled = append(s.passes.Disabled, names...) }
}

// AddPasses runs passes of your own, in order, after the graph is simplified and before its ops are checked and fused.
// A pass that names others in After or Before runs there instead. If one fails or breaks the graph, the error names it.
func AddPasses(custom ...passes.Pass) Option {
	return func(s *settings) { s.passes.Custom = append(s.passes.Custom, custom...) }
}

// importPass is the name under which observers see the graph before any pass.
const importPass = "Import"

// ObservePasses has observe called with the graph of a step: first as it was read, under the name "Import", and
// then after each pass. It must not change the graph. Its error ends the compilation.
func ObservePasses(observe func(pass string, g *graph.Graph, took time.Duration) error) Option {
	return func(s *settings) {
		earlier := s.passes.Observe
		s.passes.Observe = func(pass string, g *graph.Graph, took time.Duration) error {
			if earlier != nil {
				if err := earlier(pass, g, took); err != nil {
					return err
				}
			}
			return observe(pass, g, took)
		}
	}
}
