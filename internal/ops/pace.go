package ops

import (
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/op"
)

// pace lets long work that cannot be split notice cancellation. It is for the kernel's own goroutine.
type pace struct {
	c     *op.Call
	spent int
}

// spend notes work of about that many nanoseconds, and now and then ends the kernel if its run has stopped.
func (p *pace) spend(cost int) {
	const betweenLooks = 1 << 20
	if p.spent += cost; p.spent >= betweenLooks {
		p.spent = 0
		op.Check(machine.Of(p.c.Context()).Stopped())
	}
}

// paced returns a comparison with which a sort or a search can be cancelled.
func paced[T any](c *op.Call, compare func(a, b T) int) func(a, b T) int {
	const cost = 32
	p := pace{c: c}
	return func(a, b T) int {
		p.spend(cost)
		return compare(a, b)
	}
}
