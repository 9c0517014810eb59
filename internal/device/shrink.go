package device

import (
	"runtime/debug"
	"time"
)

const (
	// shrinkDelay is how long a buffer stays unused before the device gives it up.
	shrinkDelay = 2 * time.Second
	// worthCollecting is how many bytes the device must give up to start the garbage collector. Runs allocate
	// so little that it might otherwise not start for minutes.
	worthCollecting = 64 << 20
)

// armShrink starts the timer, which then repeats until the pool is empty. The caller holds the lock.
func (d *Device) armShrink() {
	if !d.armed {
		d.shrink, d.armed = time.AfterFunc(shrinkDelay, d.shrinkPool), true
	}
}

func (d *Device) shrinkPool() {
	d.mu.Lock()
	dropped := d.memory.Trim()
	d.armed = false
	if d.cores != nil && (d.running > 0 || d.memory.Usage().Idle > 0) {
		d.armShrink()
	}
	d.mu.Unlock()
	if dropped >= worthCollecting {
		debug.FreeOSMemory()
	}
}
