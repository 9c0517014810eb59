package onnx

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// size is what some nodes come to, with their subgraphs and with a copy of a function for each call.
type size struct {
	nodes, depth int
	copied       int64 // the bytes of the functions' copies
}

// include adds what one of the nodes holds or calls.
func (s *size) include(inner size) {
	*s = size{s.nodes + inner.nodes, max(s.depth, 1+inner.depth), s.copied + inner.copied}
}

// measurer finds whether a model would expand without end or past the limits, before any work is spent on it.
type measurer struct {
	*file
	stored int64 // the bytes of the functions measured so far, of which the file holds one copy
}

func (f *file) checkSize(def *onnxpb.GraphProto) error {
	if _, err := (&measurer{file: f}).measure(def.GetNode(), 0); err != nil {
		return err
	}
	return f.checkInitializers(def)
}

// measure sizes nodes that stand at the given depth.
func (m *measurer) measure(defs []*onnxpb.NodeProto, depth int) (total size, err error) {
	if err := m.check(total, depth); err != nil {
		return total, err
	}
	for _, def := range defs {
		total.nodes += limit.Weight(len(def.GetInput()) + len(def.GetOutput()))
		if callee := m.callee(def); callee != nil {
			if err := m.measureFunction(callee, depth+1); err != nil {
				return total, err
			}
			total.include(callee.size)
		}
		for _, a := range def.GetAttribute() {
			if g := a.GetG(); g != nil {
				inner, err := m.measure(g.GetNode(), depth+1)
				if err != nil {
					return total, err
				}
				inner.nodes += len(g.GetInput()) + len(g.GetOutput()) + len(g.GetInitializer()) + len(g.GetSparseInitializer())
				total.include(inner)
			}
		}
		if err := m.check(total, depth); err != nil {
			return total, err
		}
	}
	return total, nil
}

func (m *measurer) measureFunction(f *function, depth int) (err error) {
	if f.measuring {
		return fmt.Errorf("function %q calls itself, and recursion is not supported", f.def.GetName())
	}
	if !f.measured {
		own := int64(proto.Size(f.def))
		m.stored += own
		f.measuring = true
		f.size, err = m.measure(f.def.GetNode(), depth)
		f.size.copied += own
		f.measuring, f.measured = false, true
	}
	return err
}

func (m *measurer) check(s size, depth int) error {
	err := cmp.Or(
		m.limits.CheckNesting(depth+s.depth), m.limits.CheckNodes(s.nodes), m.limits.CheckTotal(s.copied-m.stored, "copies of functions"))
	if err != nil && len(m.functions) > 0 {
		return fmt.Errorf("with its functions expanded, the model is %w", err)
	} else if err != nil {
		return fmt.Errorf("the model is %w", err)
	}
	return nil
}
