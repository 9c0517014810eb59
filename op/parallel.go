package op

// Costs are in operations of a plain Go loop, or about a nanosecond's work each.
const (
	leastChunkCost = 8_000     // less does not pay for waking another core
	mostChunkCost  = 4_000_000 // more would make a cancelled run slow to stop
	chunksPerCore  = 4         // a few each, since a core may join late or be slower
)

// Cores is the number of cores that Parallel may use.
func (c *Call) Cores() int {
	if cores := c.frame().Env().Cores; cores != nil {
		return cores.Count()
	}
	return 1
}

// Small reports whether Parallel would run work of that total cost in one piece. A kernel that is often
// given tiny tensors can then call its loop directly, and save allocating a closure.
func (c *Call) Small(cost int) bool {
	return cost < 2*leastChunkCost || cost <= mostChunkCost && c.Cores() == 1
}

// Parallel calls body on ranges that together cover [0, n), on as many of the device's cores as are free and worth it.
// The cost of one item is roughly its time in nanoseconds. Body must not use c. If the run is cancelled, the kernel ends here.
func (c *Call) Parallel(n, itemCost int, body func(lo, hi int)) {
	if n <= 0 {
		return
	}
	itemCost = min(max(itemCost, 1), mostChunkCost)
	if n == 1 || c.Small(n*itemCost) {
		body(0, n)
		return
	}
	env, grain := c.frame().Env(), mostChunkCost/itemCost
	if cores := c.Cores(); cores > 1 {
		even := (n + cores*chunksPerCore - 1) / (cores * chunksPerCore)
		env.Cores.Split(n, min(grain, max(even, leastChunkCost/itemCost)), &env.Stop, body)
	} else {
		for lo := 0; lo < n; lo += grain {
			Check(env.Stopped()) // outside a device, nothing sets Stop
			body(lo, min(lo+grain, n))
		}
	}
	if env.Stop.Load() {
		Check(env.Stopped())
	}
}
