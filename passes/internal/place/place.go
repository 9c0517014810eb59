// Package place holds nodes on the streams and devices that the user chose. The planner places the others by their cost.
package place

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
)

// Pin converts from a passes.Pin.
type Pin struct {
	Pattern string
	Stream  int
}

// LabelStreams labels the nodes that stand for those of the model which a pin matches. The first pin for a node wins.
func LabelStreams(g *graph.Graph, pins []Pin) error {
	if len(pins) == 0 {
		return nil
	}
	successors := successorsOf(g)
	for _, pin := range slices.Backward(pins) {
		if pin.Stream < 0 {
			return fmt.Errorf("cannot pin %q to stream %d: streams count from 0", pin.Pattern, pin.Stream)
		}
		pattern, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pin.Pattern), `\*`, ".*") + "$")
		if err != nil {
			return fmt.Errorf("cannot pin %q: %w", pin.Pattern, err)
		}
		matched := false
		for origin, nodes := range successors {
			if !pattern.MatchString(origin.Name) {
				continue
			}
			matched = true
			for _, n := range nodes {
				// An iterator's nodes keep their own streams.
				if _, pinned := analysis.PinnedTo(n.Stream); n.Stream == "" || pinned || graph.IsMerge(n) {
					n.Stream = analysis.PinLabel(pin.Stream)
				}
			}
		}
		if !matched {
			return fmt.Errorf("cannot pin %q: it matches none of the model's nodes that run", pin.Pattern)
		}
	}
	return nil
}

// Cut is a tensor after which a graph goes on to the next device.
type Cut struct {
	Name   string
	Origin graph.Origin
}

// FindCuts looks tensors up by their names, which later passes do not keep.
func FindCuts(g *graph.Graph, names []string) ([]Cut, error) {
	var cuts []Cut
	for _, name := range names {
		p, err := g.Port(name)
		if err != nil {
			return nil, fmt.Errorf("cannot cut at %q: %w", name, err)
		}
		cuts = append(cuts, Cut{name, p.Node.Origin()})
	}
	return cuts, nil
}

// AssignDevices puts what the first cut needs on device 0, what only the second needs on device 1, and so on. The rest goes on the last.
func AssignDevices(g *graph.Graph, cuts []Cut) error {
	if len(cuts) == 0 {
		return nil
	}
	for _, n := range g.Nodes() {
		n.Device = len(cuts)
	}
	successors := successorsOf(g)
	for device, cut := range cuts {
		nodes := successors[cut.Origin]
		if len(nodes) == 0 {
			return fmt.Errorf("cannot cut at %q: it is not a tensor that a run computes", cut.Name)
		}
		if !slices.ContainsFunc(nodes, func(n *graph.Node) bool { return n.Device > device }) {
			return fmt.Errorf("cannot cut at %q: an earlier cut needs it, so name the cuts in the order in which they run", cut.Name)
		}
		for n := range graph.Ancestors(nodes...) {
			n.Device = min(n.Device, device)
		}
	}
	return nil
}

// successorsOf returns the nodes that do the work of each of the model's: those that name it first, or else those that it was fused into.
// A transpose that sinks through the graph leaves its origin on all that it passes, so of the latter only the earliest count.
func successorsOf(g *graph.Graph) map[graph.Origin][]*graph.Node {
	successors, fusedInto := map[graph.Origin][]*graph.Node{}, map[graph.Origin][]*graph.Node{}
	for _, n := range g.Nodes() {
		if analysis.DataLike(n) || graph.Is[graph.NetOutput](n) {
			continue
		}
		successors[n.Origin()] = append(successors[n.Origin()], n)
		inherited := map[graph.Origin]bool{}
		for _, p := range n.Inputs() {
			for _, origin := range p.Node.Origins {
				inherited[origin] = inherited[origin] || !analysis.DataLike(p.Node)
			}
		}
		for _, origin := range n.Origins {
			if !inherited[origin] {
				fusedInto[origin] = append(fusedInto[origin], n)
			}
		}
	}
	for origin, nodes := range fusedInto {
		if successors[origin] == nil {
			successors[origin] = nodes
		}
	}
	return successors
}
