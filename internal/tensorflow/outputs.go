package tensorflow

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/tensorflow/tfpb"
)

// outputNames lists, in order, the outputs of each op that has several named ones. Function bodies refer to outputs by name.
var outputNames = map[string][]string{
	"Merge":  {"output", "value_index"},
	"Switch": {"output_false", "output_true"},
}

// outputOffset returns the index of the first tensor of a named output.
func outputOffset(def *tfpb.NodeDef, name string) (int, error) {
	names, several := outputNames[def.GetOp()]
	if !several {
		return 0, nil
	}
	offset := slices.Index(names, name)
	if offset < 0 {
		return 0, fmt.Errorf("%s has no output %q", def.GetOp(), name)
	}
	return offset, nil
}
