package ops

import (
	"fmt"
	"strings"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// budget counts what a kernel builds piece by piece, such as the bytes of its strings, against the limit on one tensor.
type budget struct {
	pace  pace
	spent int
}

func newBudget(c *op.Call) *budget { return &budget{pace: paceOf(c)} }

// spend ends the running kernel if its run has stopped, or unless count more things of that size are within the limit.
func (b *budget) spend(count, size int) {
	limits := &b.pace.env.Limits
	op.Check(limits.CheckTensor(count, size))
	b.spent += count * size
	op.Check(limits.CheckTensor(b.spent, 1))
	b.pace.spend(costOfText("") + count*size)
}

// spendStretched is spend for each string of t, as often as it occurs once t is broadcast to count elements.
func (b *budget) spendStretched(t *tensor.Tensor, count int) {
	for _, s := range op.Values[string](t) {
		b.spend(count/t.Len(), len(s))
	}
}

func (b *budget) join(parts []string, separator string) string {
	for _, part := range parts {
		b.spend(1, len(part)+len(separator))
	}
	return strings.Join(parts, separator)
}

// checkScratch ends the running kernel unless count elements of that size, which it
// is about to take from Go's heap for the named purpose, would fit in one tensor.
func checkScratch(c *op.Call, what string, count, size int) {
	if err := envOf(c).Limits.CheckTensor(count, size); err != nil {
		op.Check(fmt.Errorf("%s would be %w", what, err))
	}
}
