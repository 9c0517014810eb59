package device

import "cmp"

// Costs is how long a device takes over kernels, events and transfers. The planner and the simulator share it.
// A rate of zero has no bound.
type Costs struct {
	// Units is the number of compute units in each device.
	Units int
	// UnitFLOPs and MemoryBytes are rates a second: of one unit, and of the memory that a device's units share.
	UnitFLOPs, MemoryBytes float64
	// Launch and Event are in seconds. A launch holds only its stream. An event is the delay of a message between streams.
	Launch, Event float64
	// Host joins a device to the host, and Peer to another device.
	Host, Peer Wire
}

// Wire is the speed of a link.
type Wire struct{ BytesPerSecond, LatencySeconds float64 }

// Seconds is the time of one transfer.
func (w Wire) Seconds(bytes float64) float64 { return w.LatencySeconds + at(w.BytesPerSecond, bytes) }

// FLOPsToFill is the least work worth a unit of its own. It is about where real kernels start to split.
const FLOPsToFill = 400_000

// Fill is how many units a kernel's work can keep busy.
func (c Costs) Fill(flops float64) int {
	return int(max(1, min(flops/FLOPsToFill, float64(c.Units))))
}

// Arithmetic is the seconds that some units take over a kernel's operations.
func (c Costs) Arithmetic(flops float64, units int) float64 {
	return at(c.UnitFLOPs*float64(units), flops)
}

// Traffic is the seconds that the memory takes over a kernel's bytes, with the bandwidth to itself.
func (c Costs) Traffic(bytes float64) float64 { return at(c.MemoryBytes, bytes) }

// Busy is the seconds for which a kernel holds its units, after its launch.
func (c Costs) Busy(flops, bytes float64, units int) float64 {
	return max(c.Arithmetic(flops, units), c.Traffic(bytes))
}

// Kernel is the seconds that a kernel takes, with its launch, on a device that does nothing else.
func (c Costs) Kernel(flops, bytes float64) float64 {
	return c.Launch + c.Busy(flops, bytes, c.Fill(flops))
}

func at(rate, amount float64) float64 {
	if rate == 0 {
		return 0
	}
	return amount / rate
}

// Timed reports whether the description says anything of what kernels cost.
func (s Spec) Timed() bool {
	return s.UnitFLOPsPerSecond > 0 || s.MemoryBytesPerSecond > 0 || s.LaunchSeconds > 0
}

// Costs are the described ones: what the description leaves out takes no time.
func (s Spec) Costs() Costs {
	return Costs{
		Units: s.ComputeUnits, UnitFLOPs: s.UnitFLOPsPerSecond, MemoryBytes: s.MemoryBytesPerSecond,
		Launch: s.LaunchSeconds, Event: s.EventSeconds,
		Host: Wire{s.LinkBytesPerSecond, s.LinkLatencySeconds}, Peer: Wire{s.PeerBytesPerSecond, s.PeerLatencySeconds},
	}
}

// PlanningCosts are what a plan is made for: the described costs, or else those of a typical processor with the device's cores.
func (s Spec) PlanningCosts() Costs {
	c := s.Costs()
	if !s.Timed() {
		c.Units, c.UnitFLOPs, c.MemoryBytes, c.Launch = s.Cores, 50e9, 30e9, 200e-9
		c.Event = cmp.Or(c.Event, 4e-6) // with the cache misses of moving a tensor to another core
	}
	return c
}
