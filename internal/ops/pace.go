package ops

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
)

// envOf returns the setting of a kernel's run.
func envOf(c *op.Call) *runenv.Env { return runenv.Of(c.Context()) }

// pace lets a long loop notice cancellation. It is for what Call.Parallel cannot divide finely enough: work that
// must be done in order, and single items that may be huge. Each goroutine needs a copy of its own.
// The zero value never stops, for work at compile time.
type pace struct {
	env   *runenv.Env
	spent int
}

// betweenLooks is the work, in about nanoseconds, after which a pace looks at its run.
const betweenLooks = 1 << 20

// longestPass is the most elements that a quick loop may go through without a look.
const longestPass = 1 << 22

func paceOf(c *op.Call) pace { return pace{env: envOf(c)} }

// spend notes work of about that many nanoseconds, and now and then ends the kernel if its run has stopped.
func (p *pace) spend(cost int) {
	if p.spent += cost; p.spent >= betweenLooks {
		p.look()
	}
}

func (p *pace) look() {
	if p.spent = 0; p.env != nil {
		op.Check(p.env.Stopped())
	}
}

// spans yields ranges that cover [0, n) in order, for a loop whose turns are too quick to count one by one.
func (p *pace) spans(n, itemCost int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		step := n
		if n*itemCost > betweenLooks {
			step = betweenLooks/itemCost + 1
		}
		for lo := 0; lo < n && yield(lo, min(lo+step, n)); lo += step {
			p.spend(step * itemCost)
		}
	}
}

// The costs of one turn of a loop.
const (
	scatteredCost = 10  // that divides, or misses the cache
	formulaCost   = 30  // that calls package math
	searchCost    = 100 // that looks in a map, or searches by halves
)

// costOfText is roughly the nanoseconds that parsing, hashing or formatting s takes.
// Many elements may share one long string, so a tensor's size says nothing of that.
func costOfText(s string) int { return 100 + 8*len(s) }

// paced returns a comparison, of about that cost, with which a sort or a search can be cancelled.
func paced[T any](p *pace, cost int, compare func(a, b T) int) func(a, b T) int {
	return func(a, b T) int {
		p.spend(scatteredCost + cost)
		return compare(a, b)
	}
}

// sortNumbers is slices.Sort, but can be cancelled.
func sortNumbers[T ~int64 | ~uint64](p *pace, values []T) {
	const costEach = 100
	if len(values)*costEach > 8*betweenLooks {
		p := *p // so that only this path moves one to the heap
		slices.SortFunc(values, paced(&p, 0, cmp.Compare[T]))
		return
	}
	slices.Sort(values)
	p.spend(len(values) * costEach)
}

// comparisonCost is the most that comparing one of the strings with any other takes.
func comparisonCost(texts []string) (cost int) {
	for _, s := range texts {
		cost = max(cost, len(s)/16)
	}
	return cost
}
