package kit

import (
	"fmt"
	"strings"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Budget counts what a kernel builds piece by piece, such as the bytes of its strings, against the limit on one tensor.
type Budget struct {
	Poller Poller
	spent  int
}

// NewBudget returns the budget of a kernel that has built nothing yet.
func NewBudget(c *op.Call) *Budget { return &Budget{Poller: NewPoller(c)} }

// Spend ends the running kernel if its run has stopped, or unless count more things of that size are within the limit.
func (b *Budget) Spend(count, size int) {
	limits := &b.Poller.env.Limits
	op.Check(limits.CheckTensor(count, size))
	b.spent += count * size
	op.Check(limits.CheckTensor(b.spent, 1))
	b.Poller.Spend(TextCost("") + count*size)
}

// SpendBroadcast is Spend for each string of t, as often as it occurs once t is broadcast to count elements.
func (b *Budget) SpendBroadcast(t *tensor.Tensor, count int) {
	for _, s := range op.Values[string](t) {
		b.Spend(count/t.Len(), len(s))
	}
}

// Join is strings.Join, paid for from the budget.
func (b *Budget) Join(parts []string, separator string) string {
	for _, part := range parts {
		b.Spend(1, len(part)+len(separator))
	}
	return strings.Join(parts, separator)
}

// CheckScratch ends the running kernel unless count elements of that size, which it
// is about to take from Go's heap for the named purpose, would fit in one tensor.
func CheckScratch(c *op.Call, what string, count, size int) {
	if err := EnvOf(c).Limits.CheckTensor(count, size); err != nil {
		op.Check(fmt.Errorf("%s would be %w", what, err))
	}
}
