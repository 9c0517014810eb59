package tensorflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

// function is one of the file's library.
type function struct {
	def *tfpb.FunctionDef
	// results has the index of each of its named results.
	results map[string]int

	// imported or err is set from its first use on.
	imported *graph.Function
	err      error
	// nodes and depth are its size with a copy of each function that it calls, at each call.
	nodes, depth int

	// These are made when a node first needs them.
	truth       *graph.Function
	interpreted *interpreted
}

func indexFunctions(defs []*tfpb.FunctionDef) map[string]*function {
	library := map[string]*function{}
	for _, def := range defs {
		f := &function{def: def, results: map[string]int{}}
		for i, arg := range slices.Backward(def.GetSignature().GetOutputArg()) {
			f.results[arg.GetName()] = i
		}
		library[def.GetSignature().GetName()] = f
	}
	return library
}

// function imports a function of the library, once however often it is used.
func (f *file) function(name string) (*graph.Function, error) {
	entry := f.library[name]
	if entry == nil {
		return nil, fmt.Errorf("function %q is not in the graph's library", name)
	}
	if entry.imported != nil || entry.err != nil {
		return entry.imported, entry.err
	}
	if err := f.limits.CheckNesting(f.depth + 1); err != nil {
		return nil, fmt.Errorf("function %q is %w", name, err)
	}
	// Only the function's own body can find this error.
	entry.err = fmt.Errorf("function %q calls itself, and recursion is not supported", name)
	f.depth++
	imported, err := f.newScope().importFunction(entry.def)
	f.depth--
	if err != nil {
		entry.err = fmt.Errorf("function %q: %w", name, err)
		return nil, entry.err
	}
	entry.err = f.measure(entry, imported)
	if entry.err == nil {
		entry.imported = imported
	}
	return entry.imported, entry.err
}

// measure sizes a function by those that it calls. The passes would too, but they never see the functions of datasets and savers.
func (f *file) measure(entry *function, imported *graph.Function) error {
	entry.depth = 1
	for _, n := range imported.Graph.Nodes() {
		entry.nodes += limit.Weight(len(n.Sources()))
		for _, called := range n.Functions() {
			callee := f.library[called.Name]
			entry.nodes, entry.depth = entry.nodes+callee.nodes, max(entry.depth, 1+callee.depth)
			if err := cmp.Or(f.limits.CheckNesting(entry.depth), f.limits.CheckNodes(entry.nodes)); err != nil {
				return fmt.Errorf("with its calls expanded, function %q is %w", imported.Name, err)
			}
		}
	}
	return nil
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
