package simulate

import (
	"math"
	"slices"

	"github.com/gerun/gerun/internal/device"
)

// chip is one device's units and memory. Its kernels are served in the order of their launch: each takes the units that
// it can fill and the bandwidth that it then needs, and leaves the rest to the next. So the sum never passes the peak,
// and a kernel gains units as earlier ones end.
type chip struct {
	costs   device.Costs
	running []*job
}

// job is a kernel, or a copy, that has been launched.
type job struct {
	flops, bytes float64
	// fill is the most units that it can use. A copy uses none.
	fill int
	// left is the part of it that is yet to do, and end when it would be done at its present speed, in parts a second.
	left, speed, end float64
	done             bool
}

// share gives each job its speed, and returns when the first will end.
func (c *chip) share(now float64) float64 {
	units, bandwidth, first := c.costs.Units, 1.0, math.Inf(1)
	for _, j := range c.running {
		j.speed, j.end = 0, math.Inf(1)
		taken, traffic := min(j.fill, units), c.costs.Traffic(j.bytes)
		if taken == 0 && j.fill > 0 || traffic > 0 && bandwidth <= 0 {
			continue
		}
		seconds := 0.0
		if taken > 0 {
			seconds = c.costs.Arithmetic(j.flops, taken)
		}
		if traffic > 0 {
			seconds = max(seconds, traffic/bandwidth)
			bandwidth -= traffic / seconds
		}
		units -= taken
		// Rounding each product keeps a processor with fused multiply-adds from giving other digits.
		j.speed, j.end = 1/seconds, now+float64(j.left*seconds)
		first = min(first, j.end)
	}
	return first
}

// work lets time pass, no further than share allowed.
func (c *chip) work(from, to float64) {
	for _, j := range c.running {
		j.left, j.done = max(0, j.left-float64(j.speed*(to-from))), j.end <= to
	}
	c.running = slices.DeleteFunc(c.running, func(j *job) bool { return j.done })
}

// link carries as many transfers at once as it has engines, in the order of their coming.
type link struct {
	wire device.Wire
	// free has the time at which each engine is done with what it has been given.
	free []float64
	Use
}

// book returns when a transfer begins and ends.
func (l *link) book(now, bytes float64) (start, end float64) {
	engine := slices.Index(l.free, slices.Min(l.free))
	start = max(now, l.free[engine])
	l.free[engine] = start + l.wire.Seconds(bytes)
	l.Busy, l.Bytes = l.Busy+l.wire.Seconds(bytes)/float64(len(l.free)), l.Bytes+bytes
	return start, l.free[engine]
}
