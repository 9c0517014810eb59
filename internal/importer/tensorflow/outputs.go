package tensorflow

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

//go:embed outputs.txt
var outputsText string

// outputNames maps each op of outputs.txt to its outputs.
var outputNames = sync.OnceValue(func() map[string][]string {
	names := map[string][]string{}
	for entry := range strings.SplitSeq(regexp.MustCompile("#.*").ReplaceAllString(outputsText, ""), ";") {
		ops, outputs, _ := strings.Cut(entry, ":")
		for op := range strings.FieldsSeq(ops) {
			names[op] = strings.Fields(outputs)
		}
	}
	return names
})

// outputOffset returns the index of the first tensor of a named output.
func (s *scope) outputOffset(source *graph.Node, name string) (int, error) {
	def := s.defs[source]
	outputs, listed := outputNames()[def.GetOp()]
	if function := s.library[def.GetOp()]; !listed && function != nil {
		if index, found := function.results[name]; found {
			return index, nil
		}
	} else if !listed {
		s.unlisted[source] = true
		return 0, nil
	}
	if slices.Equal(outputs, []string{"*"}) {
		return 0, nil
	}
	offset := 0
	for _, output := range outputs {
		output, lengthAttribute, isList := strings.Cut(output, "*")
		switch {
		case output == name:
			return offset, nil
		case isList:
			offset += listLength(def.GetAttr()[lengthAttribute])
		default:
			offset++
		}
	}
	return 0, fmt.Errorf("%s has no output %q", def.GetOp(), name)
}

func listLength(attribute *tfpb.AttrValue) int {
	return len(attribute.GetList().GetType()) + int(min(max(attribute.GetI(), 0), mostOutputs))
}

// refuseUnlistedOutputs fails each node that was taken to have one output, and has several now that it is mapped.
func (s *scope) refuseUnlistedOutputs() {
	for n := range s.unlisted {
		if n.NumOutputs() > 1 && !graph.Is[graph.Unsupported](n) {
			err := fmt.Errorf("the names of its outputs are not known, so inside a function it is an %w", graph.ErrUnsupported)
			n.Op = graph.Unsupported{Err: err, Outputs: n.NumOutputs()}
		}
	}
}
