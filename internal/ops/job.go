package ops

import (
	"math"

	"github.com/gerun/gerun/op"
)

// rangeJob is work on a range of items.
type rangeJob interface{ run(lo, hi int) }

// runJob is Call.Parallel without a closure, so that work too small to split allocates nothing.
func runJob[J rangeJob](c *op.Call, n, itemCost int, job J) {
	if n > 0 && c.Small(n*min(itemCost, math.MaxInt32)) {
		job.run(0, n)
		return
	}
	c.Parallel(n, itemCost, job.run)
}
