package device

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// ceiling bounds the memory of a device that states no capacity, so that a greedy model fails its run and not the process.
// It is half of the machine's or the container's, which leaves room for weights and garbage, or zero if neither is known.
var ceiling = sync.OnceValue(func() int64 {
	var least uint64
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := source(); err == nil && (least == 0 || bytes < least) {
			least = bytes
		}
	}
	return int64(least / 2)
})
