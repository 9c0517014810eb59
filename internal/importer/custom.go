package importer

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// CustomOp is a user's mapping for the nodes of one op name.
type CustomOp struct {
	Name   string
	Define func(op.Definition) (op.Op, error)
}

// FindCustom returns the last mapping for the op name.
func FindCustom(custom []CustomOp, name string) (CustomOp, bool) {
	for _, c := range slices.Backward(custom) {
		if c.Name == name {
			return c, true
		}
	}
	return CustomOp{}, false
}

// Custom maps the node onto the op that the user defines for it.
func (b *Builder) Custom(c CustomOp, attributes map[string]*tensor.Tensor) []graph.Port {
	if !b.Check(nil) {
		return nil
	}
	o, err := c.Define(op.Definition{Name: b.Name(), Inputs: b.stub.InputDescs(), Attributes: attributes})
	switch {
	case !b.Check(err):
		return nil
	case o == nil:
		return b.Fail("the function given for %s returned no op", c.Name)
	}
	return b.Emit(o, b.Inputs()...)
}
