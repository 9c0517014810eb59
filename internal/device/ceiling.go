package device

import (
	"errors"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/procfs"
)

// ceiling bounds the memory of a device that states no capacity, so that a greedy model fails its run and not the process.
// It is half of what the machine, the container and ulimit allow, which leaves room for weights and garbage, or zero if none is known.
var ceiling = sync.OnceValue(func() int64 {
	var least uint64
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromUlimit} {
		if bytes, err := source(); err == nil && (least == 0 || bytes < least) {
			least = bytes
		}
	}
	return int64(least / 2)
})

// fromUlimit is what RLIMIT_AS and RLIMIT_DATA leave. Go has reserved over a gigabyte of addresses before a program starts.
func fromUlimit() (uint64, error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	limits, limitsErr := self.Limits()
	status, statusErr := self.NewStatus()
	if err := errors.Join(limitsErr, statusErr); err != nil {
		return 0, err
	}
	if min(limits.AddressSpace, limits.DataSize) == math.MaxUint64 {
		return 0, memlimit.ErrNoLimit
	}
	const least = 1 << 20 // since zero would mean no ceiling
	left := func(limit, used uint64) uint64 { return max(limit-min(limit, used), least) }
	return min(left(limits.AddressSpace, status.VmSize), left(limits.DataSize, status.VmData)), nil
}
