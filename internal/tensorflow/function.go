package tensorflow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
)

type importedFunction struct {
	function *graph.Function
	err      error
}

// function imports a function of the library, once however often it is used.
func (f *file) function(name string) (*graph.Function, error) {
	if imported, ok := f.functions[name]; ok {
		return imported.function, imported.err
	}
	def := f.library[name]
	if def == nil {
		return nil, fmt.Errorf("function %q is not in the graph's library", name)
	}
	if err := f.limits.CheckNesting(f.depth + 1); err != nil {
		return nil, err
	}
	// Only the function's own body can find this entry.
	f.functions[name] = importedFunction{err: fmt.Errorf("function %q calls itself", name)}
	f.depth++
	function, err := f.newScope().importFunction(def)
	f.depth--
	if err != nil {
		err = fmt.Errorf("function %q: %w", name, err)
	}
	f.functions[name] = importedFunction{function, err}
	return function, err
}

func (s *scope) importFunction(def *tfpb.FunctionDef) (*graph.Function, error) {
	signature := def.GetSignature()
	var needed []*graph.Node
	for i, arg := range signature.GetInputArg() {
		needed = append(needed, s.graph.Add(arg.GetName(), graph.Arg{Index: i}))
	}
	if err := s.importNodes(def.GetNodeDef()); err != nil {
		return nil, err
	}
	for i, arg := range signature.GetOutputArg() {
		result, err := s.port(def.GetRet()[arg.GetName()])
		if err != nil {
			return nil, fmt.Errorf("result %q: %w", arg.GetName(), err)
		}
		needed = append(needed, s.graph.Add(arg.GetName()+"/retval", graph.Retval{Index: i}, result))
	}
	s.refuseUnlistedOutputs()
	for _, name := range slices.Sorted(maps.Values(def.GetControlRet())) {
		effect := s.graph.Node(name)
		if effect == nil {
			return nil, fmt.Errorf("its control result %q is not in its body", name)
		}
		needed = append(needed, effect)
	}
	for _, n := range s.graph.Nodes() {
		if n.Op.Spec().Effect == graph.SideEffect {
			needed = append(needed, n)
		}
	}
	s.graph.Prune(needed...)
	if err := s.graph.Verify(); err != nil {
		return nil, err
	}
	return graph.NewFunction(signature.GetName(), s.graph), nil
}
