package simulate

import (
	"slices"

	"github.com/gerun/gerun/internal/device"
)

// work is one execution of a kernel.
type work struct {
	flops, bytes float64
	// sources are the earlier ones whose outputs it reads.
	sources []int
}

// LowerBound is the seconds that no assignment of the step's kernels to streams and devices can beat.
//
// Nothing runs beside a barrier, so the barriers and the stretches between them add up. A stretch takes at least its longest
// chain, and at least one launch and then all its work at the peak rate of all the devices.
func (s *Step) LowerBound(spec device.Spec) float64 {
	costs, devices := spec.Costs(), float64(spec.Devices)
	ends := make([]float64, len(s.kernels)) // the earliest that each could end
	var opened, longest float64             // when the stretch began, and when its longest chain ends
	var stretch work
	closed := func() float64 {
		if longest == opened {
			return opened
		}
		return max(longest, opened+costs.Launch+costs.Busy(stretch.flops/devices, stretch.bytes/devices, costs.Units))
	}
	for i, barrier := range barriers(s.kernels) {
		k, start := s.kernels[i], opened
		for _, source := range k.sources {
			start = max(start, ends[source])
		}
		if barrier {
			ends[i] = closed() + costs.Kernel(k.flops, k.bytes)
			opened, stretch = ends[i], work{}
		} else {
			ends[i] = start + costs.Kernel(k.flops, k.bytes)
			stretch.flops, stretch.bytes = stretch.flops+k.flops, stretch.bytes+k.bytes
		}
		longest = max(longest, ends[i])
	}
	return max(s.edgeSeconds+closed(), s.CriticalPath, s.hostSeconds/float64(spec.CopyEngines))
}

// barriers marks each kernel that needs all those before it, and that all later ones need.
func barriers(kernels []work) []bool {
	is, read, unread := make([]bool, len(kernels)), make([]bool, len(kernels)), 0
	for i, k := range kernels {
		for _, source := range k.sources {
			if !read[source] {
				read[source], unread = true, unread-1
			}
		}
		is[i] = unread == 0
		unread++
	}
	// reach is the least, over the later kernels, of each one's latest source.
	reach := len(kernels)
	for i, k := range slices.Backward(kernels) {
		is[i] = is[i] && reach >= i
		latest := -1
		for _, source := range k.sources {
			latest = max(latest, source)
		}
		reach = min(reach, latest)
	}
	return is
}
