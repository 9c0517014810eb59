package gerun

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// feedError is a node's failure that the feeds caused.
type feedError struct {
	cause error
	feeds []string
}

func (e *feedError) Error() string {
	if len(e.feeds) == 1 {
		return fmt.Sprintf("%v; check the input %q", e.cause, e.feeds[0])
	}
	return fmt.Sprintf("%v; check the inputs %q", e.cause, e.feeds)
}

func (e *feedError) Unwrap() []error { return []error{e.cause, ErrInput} }

// attributeToFeeds makes a run's error match ErrInput if a node refused an index or a length that came from the given feeds.
// The suspects are the feeds behind the node's integer inputs or, if there are none, those of a free shape behind any input.
func (p *Program) attributeToFeeds(err error, given Feeds) error {
	failure, isNode := errors.AsType[*NodeError](err)
	if _, misfit := errors.AsType[*runenv.MisfitError](err); !misfit || !isNode {
		return err
	}
	var all, integers []graph.Port
	for _, n := range p.variants.graph.Nodes() {
		if n.Origin().Name == failure.Node {
			all = append(all, n.Inputs()...)
		}
	}
	for _, port := range all {
		if port.Desc().DType.IsInteger() {
			integers = append(integers, port)
		}
	}
	fed := map[string]bool{}
	for name := range given {
		fed[p.inputNames[name]] = true
	}
	suspects := inputsBehind(integers, func(input graph.Input) bool { return fed[input.Name] })
	if len(suspects) == 0 {
		suspects = inputsBehind(all, func(input graph.Input) bool { return fed[input.Name] && !input.Desc.Static() })
	}
	if len(suspects) == 0 {
		return err
	}
	return &feedError{err, suspects}
}

// inputsBehind names the wanted inputs that the ports are computed from.
func inputsBehind(ports []graph.Port, wanted func(graph.Input) bool) []string {
	names, seen := map[string]bool{}, map[*graph.Node]bool{}
	for pending := slices.Clone(ports); len(pending) > 0; pending = pending[1:] {
		n := pending[0].Node
		if seen[n] {
			continue
		}
		seen[n], pending = true, append(pending, n.Inputs()...)
		if input, isInput := n.Op.(graph.Input); isInput && wanted(input) {
			names[input.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
