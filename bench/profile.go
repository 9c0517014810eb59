package bench

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/streams"
)

// Profile says where the time of a run goes. Each list has the slowest first.
type Profile struct {
	// Runs is the number of runs that it averages.
	Runs  int    `json:"runs"`
	Ops   []Cost `json:"ops"`
	Nodes []Cost `json:"nodes"`
}

// Cost is the work of one node in a run, or of all the nodes with one op.
type Cost struct {
	// Name and Op are the model's own.
	Name string `json:"name,omitempty"`
	Op   string `json:"op"`
	// Fused names the model's other nodes whose work is included.
	Fused []string `json:"fused,omitempty"`
	// Kernel is the op that gerun ran for them.
	Kernel string `json:"kernel"`
	// Calls is the mean number in one run.
	Calls float64 `json:"calls"`
	// Milliseconds is the time of all its calls in one run, and Share that as a part of the time of all nodes.
	Milliseconds float64 `json:"ms"`
	Share        float64 `json:"share"`
	// GFLOPS is the rate of its estimated floating-point operations, in billions a second.
	GFLOPS float64 `json:"gflops"`
}

type tally struct {
	calls int
	time  time.Duration
	flops float64
}

// profiler adds up the tasks of each node.
type profiler struct {
	mu    sync.Mutex
	nodes map[*streams.Node]*tally
}

func (p *profiler) record(r actors.TaskRecord) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.nodes[r.Node]
	if t == nil {
		t = new(tally)
		p.nodes[r.Node] = t
	}
	t.add(tally{1, r.End.Sub(r.Start), r.FLOPs})
}

func (t *tally) add(other tally) {
	t.calls, t.time, t.flops = t.calls+other.calls, t.time+other.time, t.flops+other.flops
}

// profile watches one session alone, for as many runs or as long as the measurement, but at most about a second.
func (b *benchmark) profile(ctx context.Context) (*Profile, error) {
	session, err := b.newSession(ctx)
	if err != nil {
		return nil, err
	}
	p := &profiler{nodes: map[*streams.Node]*tally{}}
	watch := gerun.Observe(actors.Observer{Task: p.record})
	runs, deadline := 0, time.Now().Add(min(cmp.Or(b.Duration, time.Second), time.Second))
	for runs == 0 || runs != b.Runs && time.Now().Before(deadline) {
		_, err := session.Run(ctx, b.feeds, watch)
		if errors.Is(err, gerun.ErrEndOfSequence) && runs > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		runs++
	}
	return &Profile{
		Runs:  runs,
		Ops:   p.costs(runs, func(o graph.Origin) graph.Origin { return graph.Origin{Op: o.Op} }),
		Nodes: p.costs(runs, func(o graph.Origin) graph.Origin { return o }),
	}, nil
}

// costs groups the nodes by their kernel and by a key of their first origin.
func (p *profiler) costs(runs int, key func(graph.Origin) graph.Origin) []Cost {
	type group struct {
		graph.Origin
		kernel string
	}
	var total time.Duration
	sums, fused := map[group]tally{}, map[group][]string{}
	for node, t := range p.nodes {
		g := group{key(node.Origins[0]), node.Op}
		sum := sums[g]
		sum.add(*t)
		sums[g], total = sum, total+t.time
		for _, origin := range node.Origins[1:] {
			if name := key(origin).Name; name != g.Name {
				fused[g] = append(fused[g], name)
			}
		}
	}
	costs := make([]Cost, 0, len(sums))
	for g, sum := range sums {
		slices.Sort(fused[g])
		costs = append(costs, Cost{
			Name: g.Name, Op: g.Op, Fused: slices.Compact(fused[g]), Kernel: g.kernel,
			Calls: float64(sum.calls) / float64(runs), Milliseconds: milliseconds(sum.time) / float64(runs),
			Share: float64(sum.time) / float64(max(total, 1)), GFLOPS: sum.flops / float64(max(sum.time, 1)),
		})
	}
	slices.SortFunc(costs, func(a, b Cost) int {
		return cmp.Or(cmp.Compare(b.Milliseconds, a.Milliseconds), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Op, b.Op), cmp.Compare(a.Kernel, b.Kernel))
	})
	return costs
}
