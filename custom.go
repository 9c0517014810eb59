package gerun

import (
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/op"
)

// WithOp has define choose the op for each node of a model file whose op has that name, in place of any that gerun has.
// An ONNX op outside the default domain has its domain and a dot before the name. The op gets the node's inputs in
// order. An error from define fails Compile, if the node is needed.
func WithOp(name string, define func(op.Definition) (op.Op, error)) LoadOption {
	return func(s *loadSettings) { s.custom = append(s.custom, importer.CustomOp{Name: name, Define: define}) }
}
