package lower

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// Inline replaces each Call by its function's nodes. Calls inside branches and loops go when those are lowered.
func Inline(g *graph.Graph, env *rewrite.Env) error {
	e := expander{g: g, wanted: graph.Is[graph.Call], expand: (*expander).inlineCall}
	return e.run(env)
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
