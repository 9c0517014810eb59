// Package explain describes a compilation: what each pass did, and what the plan will take.
package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gerun/gerun/graph"
)

// Pass is what one pass did to the graph. Nodes inside functions count once those are expanded.
type Pass struct {
	Name         string  `json:"name"`
	Milliseconds float64 `json:"ms"`
	// Nodes is the size of the graph afterwards.
	Nodes   int `json:"nodes"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Changed counts the nodes that stayed, with another op, edge, stream label or known shape.
	Changed int `json:"changed"`
	// Ops has the change in the number of nodes of each of gerun's ops.
	Ops map[string]int `json:"ops"`
}

// Log follows a graph through the passes. The zero value is ready.
type Log struct {
	Passes []Pass

	before map[*graph.Node]snapshot
	// What the latest pass left: the inputs and outputs of each node, by its name, and the size of the constants.
	inputs        map[string][]graph.Port
	outputs       map[string][]graph.Desc
	constantBytes int64
}

type snapshot struct {
	op, stream string
	inputs     []graph.Port
	sources    []*graph.Node
	outputs    []graph.Desc
}

func snapshotOf(n *graph.Node) snapshot {
	s := snapshot{op: n.Op.Spec().Name, stream: n.Stream, inputs: slices.Clone(n.Inputs()), sources: n.Sources()}
	for _, p := range n.Outs() {
		s.outputs = append(s.outputs, p.Desc().Like())
	}
	return s
}

func (s snapshot) equal(other snapshot) bool {
	sameDesc := func(a, b graph.Desc) bool {
		return a.DType == b.DType && a.Ranked == b.Ranked && a.Shape.Equal(b.Shape)
	}
	return s.op == other.op && s.stream == other.stream && slices.Equal(s.inputs, other.inputs) &&
		slices.Equal(s.sources, other.sources) && slices.EqualFunc(s.outputs, other.outputs, sameDesc)
}

// Observe is for gerun.ObservePasses.
func (l *Log) Observe(name string, g *graph.Graph, took time.Duration) error {
	pass := Pass{Name: name, Milliseconds: float64(took) / float64(time.Millisecond), Nodes: g.Len(), Ops: map[string]int{}}
	count := func(op string, change int) {
		pass.Ops[op] += change
		if pass.Ops[op] == 0 {
			delete(pass.Ops, op)
		}
	}
	after := make(map[*graph.Node]snapshot, g.Len())
	for _, n := range g.Nodes() {
		after[n] = snapshotOf(n)
		count(after[n].op, 1)
		if earlier, stayed := l.before[n]; !stayed {
			pass.Added++
		} else if !earlier.equal(after[n]) {
			pass.Changed++
		}
	}
	for n, earlier := range l.before {
		count(earlier.op, -1)
		if n.Removed() {
			pass.Removed++
		}
	}
	l.Passes, l.before = append(l.Passes, pass), after
	l.measure(g)
	return nil
}

// Idle reports whether the pass left the graph as it was.
func (p Pass) Idle() bool { return p.Added+p.Removed+p.Changed == 0 }

// MainOps writes the largest changes among Ops, as in "-52 Relu, +3 ConvChain".
func (p Pass) MainOps() string {
	const listed = 4
	size := func(op string) int { return max(p.Ops[op], -p.Ops[op]) }
	ops := slices.SortedFunc(maps.Keys(p.Ops), func(a, b string) int { return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a, b)) })
	for i, op := range ops {
		ops[i] = fmt.Sprintf("%+d %s", p.Ops[op], op)
	}
	if len(ops) > listed {
		ops = append(ops[:listed], "...")
	}
	return strings.Join(ops, ", ")
}
