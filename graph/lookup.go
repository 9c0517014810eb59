package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Alias lets Port find p under a name of the model's, such as an ONNX value's or a signature's key.
// Passes do not move aliases, so resolve names before rewriting the graph.
func (g *Graph) Alias(name string, p Port) { g.aliases[name] = p }

// Port finds a tensor by an alias, by a node's name, or as "node:index".
func (g *Graph) Port(name string) (Port, error) {
	p, err := g.resolve(name)
	if err != nil {
		return Port{}, err
	}
	if outputs := p.Node.NumOutputs(); p.Index >= outputs {
		if unsupported, ok := p.Node.Op.(Unsupported); ok {
			return Port{}, p.Node.Wrap(unsupported.Reason())
		}
		return Port{}, p.Node.Errorf("has no output %d: it has %d", p.Index, outputs)
	}
	return p, nil
}

// Find is Port for when only the node matters, which then need not have outputs.
func (g *Graph) Find(name string) (*Node, error) {
	p, err := g.resolve(name)
	return p.Node, err
}

func (g *Graph) resolve(name string) (Port, error) {
	if p, ok := g.aliases[name]; ok && !p.Node.Removed() {
		return p, nil
	}
	if n := g.Node(name); n != nil {
		return n.Out(0), nil
	}
	if colon := strings.LastIndexByte(name, ':'); colon >= 0 {
		if index, err := strconv.ParseUint(name[colon+1:], 10, 31); err == nil {
			name = name[:colon]
			if g.Node(name) != nil {
				return g.Node(name).Out(int(index)), nil
			}
		}
	}
	return Port{}, fmt.Errorf("the model has no node %q%s", name, g.suggest(name))
}

// suggest offers the names nearest to one that is not in the graph.
func (g *Graph) suggest(name string) string {
	const offered, longest = 3, 256
	distances := map[string]int{}
	for _, candidate := range slices.AppendSeq(slices.Collect(maps.Keys(g.byName)), maps.Keys(g.aliases)) {
		if strings.Contains(candidate, "#") || max(len(candidate), len(name)) > longest {
			continue // names with a suffix are ours, not the model's
		}
		lastPart := candidate[strings.LastIndexByte(candidate, '/')+1:]
		distances[candidate] = min(levenshtein.ComputeDistance(name, candidate), levenshtein.ComputeDistance(name, lastPart)+1)
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	nearest = nearest[:min(len(nearest), offered)]
	if len(nearest) == 0 {
		return ""
	}
	for i, candidate := range nearest {
		nearest[i] = strconv.Quote(candidate)
	}
	return "; the nearest are " + strings.Join(nearest, ", ")
}
