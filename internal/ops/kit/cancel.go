package kit

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
)

// EnvOf returns the setting of a kernel's run.
func EnvOf(c *op.Call) *runenv.Env { return runenv.Of(c.Context()) }

// Poller lets a long loop notice cancellation. It is for what Call.Parallel cannot divide finely enough: work that
// must be done in order, and single items that may be huge. Each goroutine needs a copy of its own.
// The zero value never stops, for work at compile time.
type Poller struct {
	env   *runenv.Env
	spent int
}

// PollInterval is the work, in about nanoseconds, after which a Poller polls.
const PollInterval = 1 << 20

// MostUnpolled is the most elements that a quick loop may go through without a poll.
const MostUnpolled = 1 << 22

// NewPoller returns a poller of the kernel's run.
func NewPoller(c *op.Call) Poller { return Poller{env: EnvOf(c)} }

// Spend notes work of about that many nanoseconds, and now and then ends the kernel if its run has stopped.
func (p *Poller) Spend(cost int) {
	p.spent += cost
	if p.spent >= PollInterval {
		p.Poll()
	}
}

// Poll ends the running kernel if its run has stopped.
func (p *Poller) Poll() {
	p.spent = 0
	if p.env != nil {
		op.Check(p.env.Stopped())
	}
}

// Spans yields ranges that cover [0, n) in order, for a loop whose turns are too quick to count one by one.
func (p *Poller) Spans(n, itemCost int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		step := n
		if n*itemCost > PollInterval {
			step = PollInterval/itemCost + 1
		}
		for lo := 0; lo < n && yield(lo, min(lo+step, n)); lo += step {
			p.Spend(step * itemCost)
		}
	}
}

// The costs of one turn of a loop.
const (
	ScatteredCost = 10  // that divides, or misses the cache
	FormulaCost   = 30  // that calls package math
	SearchCost    = 100 // that looks in a map, or searches by halves
)

// TextCost is roughly the nanoseconds that parsing, hashing or formatting s takes.
// Many elements may share one long string, so a tensor's size says nothing of that.
func TextCost(s string) int { return 100 + 8*len(s) }

// PollingCompare returns a comparison, of about that cost, with which a sort or a search can be cancelled.
func PollingCompare[T any](p *Poller, cost int, compare func(a, b T) int) func(a, b T) int {
	return func(a, b T) int {
		p.Spend(ScatteredCost + cost)
		return compare(a, b)
	}
}

// SortNumbers is slices.Sort, but can be cancelled.
func SortNumbers[T ~int64 | ~uint64](p *Poller, values []T) {
	const costEach = 100
	if len(values)*costEach > 8*PollInterval {
		p := *p // so that only this path moves one to the heap
		slices.SortFunc(values, PollingCompare(&p, 0, cmp.Compare[T]))
		return
	}
	slices.Sort(values)
	p.Spend(len(values) * costEach)
}

// ComparisonCost is the most that comparing one of the strings with any other takes.
func ComparisonCost(texts []string) (cost int) {
	for _, s := range texts {
		cost = max(cost, len(s)/16)
	}
	return cost
}
