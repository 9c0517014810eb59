package tensorflow

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

// mostOutputs bounds what a damaged attribute or edge can claim of a node.
const mostOutputs = 1 << 16

// file is what all the graphs of one GraphDef share.
type file struct {
	limits   limit.Limits
	custom   []importer.CustomOp
	producer int
	library  map[string]*function
	depth    int // of the functions being imported
	// These count against the limit on nodes: outputs and edges that the file does not list, and the nodes made ready for the interpreter.
	extra, interpretedNodes int
}

func newFile(def *tfpb.GraphDef, limits limit.Limits) *file {
	return &file{limits: limits.OrDefault(), producer: int(def.GetVersions().GetProducer()), library: indexFunctions(def.GetLibrary().GetFunction())}
}

// countExtra accounts for outputs or edges that a node asks for without listing them. Each counts as a node.
func (f *file) countExtra(count int) error {
	f.extra += count
	if err := f.limits.CheckNodes(f.extra); err != nil {
		return fmt.Errorf("with the outputs and edges that it implies, the model is %w", err)
	}
	return nil
}

// scope is one graph being imported: the main one, or a function's body.
type scope struct {
	*file
	graph *graph.Graph
	defs  map[*graph.Node]*tfpb.NodeDef
	// broken holds the nodes whose edges are wrong. Like unsupported ones, they matter only if needed.
	broken map[*graph.Node]error
	// unlisted holds the nodes whose outputs were referred to by name, though the names of their op's are not known.
	unlisted map[*graph.Node]bool
}

func (f *file) newScope() *scope {
	return &scope{
		file: f, graph: graph.New(),
		defs: map[*graph.Node]*tfpb.NodeDef{}, broken: map[*graph.Node]error{}, unlisted: map[*graph.Node]bool{},
	}
}

func (f *file) importGraph(defs []*tfpb.NodeDef) (*graph.Graph, error) {
	s := f.newScope()
	return s.graph, s.importNodes(defs)
}

// importNodes lays the nodes out as stubs with all their edges, since a file may list them in any order, and then maps each.
func (s *scope) importNodes(defs []*tfpb.NodeDef) error {
	if err := s.limits.CheckNodes(len(defs)); err != nil {
		return fmt.Errorf("the graph is %w", err)
	}
	stubs := make([]*graph.Node, len(defs))
	for i, def := range defs {
		if s.graph.Node(def.GetName()) != nil {
			return fmt.Errorf("two nodes are named %q", def.GetName())
		}
		stubs[i] = s.graph.Add(def.GetName(), stubOp(def))
		stubs[i].Origins = []graph.Origin{{Name: def.GetName(), Op: def.GetOp()}}
		s.defs[stubs[i]] = def
	}
	for _, stub := range stubs {
		s.connect(stub)
	}
	order, err := s.graph.Sorted()
	if err != nil {
		return err
	}
	for _, stub := range order {
		if def := s.defs[stub]; def != nil {
			s.mapNode(stub, def)
		}
	}
	return nil
}

// stubOp tells the ends of a loop's back edge apart from the start, so that sorting does not take it for a cycle.
func stubOp(def *tfpb.NodeDef) graph.Op {
	switch strings.TrimPrefix(def.GetOp(), "Ref") {
	case "Merge":
		return graph.Merge{}
	case "NextIteration":
		return graph.NextIteration{}
	default:
		return graph.Unsupported{Outputs: 1}
	}
}

func (s *scope) connect(stub *graph.Node) {
	var inputs []graph.Port
	for _, input := range s.defs[stub].GetInput() {
		name, isControl := strings.CutPrefix(input, "^")
		switch p, err := s.port(name); {
		case err != nil:
			s.broken[stub] = err
		case isControl:
			stub.AddControl(p.Node)
		default:
			inputs = append(inputs, p)
		}
	}
	stub.SetInputs(inputs...)
}

// port resolves "node", "node:1", or in a function "node:output_name:1".
func (s *scope) port(reference string) (graph.Port, error) {
	parts := strings.Split(reference, ":")
	source := s.graph.Node(parts[0])
	if source == nil {
		return graph.Port{}, fmt.Errorf("its input %q is not in the graph", reference)
	}
	if len(parts) == 1 {
		return source.Out(0), nil
	}
	index, err := strconv.Atoi(parts[len(parts)-1])
	if err == nil && len(parts) == 3 {
		var offset int
		offset, err = s.outputOffset(source, parts[1])
		index += offset
	}
	if err != nil || len(parts) > 3 || index < 0 || index >= mostOutputs {
		return graph.Port{}, fmt.Errorf("its input %q names no output of that node", reference)
	}
	if stub, ok := source.Op.(graph.Unsupported); ok && index >= stub.Outputs {
		source.Op = graph.Unsupported{Err: stub.Err, Outputs: index + 1}
	}
	return source.Out(index), nil
}
