package passes

import "github.com/gerun/gerun/graph"

// inline replaces each Call by its function's nodes. Calls inside branches and loops go when those are lowered.
func inline(g *graph.Graph, c *Config) error {
	e := expander{g: g, wanted: graph.Is[graph.Call], expand: (*expander).inlineCall}
	return e.run(c)
}

func (e *expander) inlineCall(s site) error {
	args := make([]argument, len(s.Inputs()))
	for i, p := range s.Inputs() {
		args[i] = argument{Port: p}
	}
	copied, err := e.instantiate(s, "", s.Op.(graph.Call).Body, args, e.gateOf(s))
	if err != nil {
		return err
	}
	e.finish(s, copied.results, copied.last...)
	return nil
}
