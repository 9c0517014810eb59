package bench

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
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
	// Within tells apart nodes of one name, by the branch, loop or call that each is in. Other nodes have none.
	Within string `json:"within,omitempty"`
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

func newProfiler() *profiler { return &profiler{nodes: map[*streams.Node]*tally{}} }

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
	p := newProfiler()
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
	return p.summary(runs), nil
}

func (p *profiler) summary(runs int) *Profile {
	nodes := p.costs(runs, func(n *streams.Node) row { return row{n.Origins[0], n.Op, scopeOf(n)} })
	rows := map[row]int{}
	unscoped := func(c Cost) row { return row{Origin: graph.Origin{Name: c.Name, Op: c.Op}, kernel: c.Kernel} }
	for _, c := range nodes {
		rows[unscoped(c)]++
	}
	for i, c := range nodes {
		if rows[unscoped(c)] == 1 {
			nodes[i].Within = ""
		}
	}
	ops := p.costs(runs, func(n *streams.Node) row { return row{Origin: graph.Origin{Op: n.Origins[0].Op}, kernel: n.Op} })
	return &Profile{Runs: runs, Ops: ops, Nodes: nodes}
}

// row is what the nodes of one Cost have in common.
type row struct {
	graph.Origin
	kernel, scope string
}

// uniqueSuffix is what a graph adds to a name that is taken.
var uniqueSuffix = regexp.MustCompile(`#\d+`)

// scopeOf returns what was put before the model's name for a node, as its branch, loop or function was expanded.
func scopeOf(n *streams.Node) string {
	path := "/" + n.Name + "/"
	for _, origin := range n.Origins {
		if scope, ends := strings.CutSuffix(path, "/"+origin.Name+"/"); ends {
			return strings.TrimPrefix(scope, "/")
		}
	}
	path = uniqueSuffix.ReplaceAllString(path, "")
	for _, origin := range n.Origins {
		if scope, _, derived := strings.Cut(path, "/"+origin.Name+"/"); derived {
			return strings.TrimPrefix(scope, "/")
		}
	}
	return n.Name[:max(strings.LastIndexByte(n.Name, '/'), 0)]
}

func (p *profiler) costs(runs int, rowOf func(*streams.Node) row) []Cost {
	var total time.Duration
	sums, fused := map[row]tally{}, map[row][]string{}
	for node, t := range p.nodes {
		r := rowOf(node)
		sum := sums[r]
		sum.add(*t)
		sums[r], total = sum, total+t.time
		for _, origin := range node.Origins[1:] {
			if r.Name != "" && origin.Name != r.Name {
				fused[r] = append(fused[r], origin.Name)
			}
		}
	}
	costs := make([]Cost, 0, len(sums))
	for r, sum := range sums {
		slices.Sort(fused[r])
		costs = append(costs, Cost{
			Name: r.Name, Op: r.Op, Within: r.scope, Fused: slices.Compact(fused[r]), Kernel: r.kernel,
			Calls: float64(sum.calls) / float64(runs), Milliseconds: milliseconds(sum.time) / float64(runs),
			Share: float64(sum.time) / float64(max(total, 1)), GFLOPS: sum.flops / float64(max(sum.time, 1)),
		})
	}
	slices.SortFunc(costs, func(a, b Cost) int {
		return cmp.Or(cmp.Compare(b.Milliseconds, a.Milliseconds), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Within, b.Within),
			cmp.Compare(a.Op, b.Op), cmp.Compare(a.Kernel, b.Kernel))
	})
	return costs
}
