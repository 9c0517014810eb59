// Package device is the machinery of the emulated device: its cores, its memory, its link to the host and its queue of runs.
package device

import (
	"errors"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device/memory"
)

// ErrClosed is the error for using a program after Close.
var ErrClosed = errors.New("the program is closed")

// Device has workers only while a program is attached to it, so it needs no closing of its own.
type Device struct {
	// Backend is set if steps run in other processes. Its type is in package backend, which is in a higher layer.
	Backend any

	spec   Spec
	memory *memory.Pool
	link   *Link

	mu       sync.Mutex
	attached int
	cores    *Cores
	system   *actor.ActorSystem
	shrink   *time.Timer
	armed    bool
	lastRun  time.Time
	admission
}

// Spec is a streams.DeviceSpec with its defaults filled in.
type Spec struct {
	Cores, Streams int
	MemoryBytes    int64
	NoSpin         bool

	CopyEngines                            int
	LinkBytesPerSecond, LinkLatencySeconds float64

	ConcurrentRuns, QueuedRuns int
	StallSeconds               float64

	ComputeUnits                             int
	UnitFLOPsPerSecond, MemoryBytesPerSecond float64
	LaunchSeconds, EventSeconds              float64

	Devices                                int
	PeerBytesPerSecond, PeerLatencySeconds float64
}

// New returns a device.
func New(spec Spec) *Device {
	return &Device{spec: spec, memory: &memory.Pool{Capacity: spec.MemoryBytes, Ceiling: ceiling()}, link: newLink(spec)}
}

// Spec describes the device.
func (d *Device) Spec() Spec { return d.spec }

// Link is nil if transfers between the host and the device take no added time.
func (d *Device) Link() *Link { return d.link }

// Memory is the device's pool.
func (d *Device) Memory() *memory.Pool { return d.memory }

// Attach returns the device's cores and its actor system, starting them for the first program.
func (d *Device) Attach() (*Cores, *actor.ActorSystem, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.attached == 0 {
		cores, err := newCores(d.spec.Cores, !d.spec.NoSpin)
		if err != nil {
			return nil, nil, err
		}
		d.cores, d.system = cores, NewActorSystem()
	}
	d.attached++
	return d.cores, d.system, nil
}

// Detach undoes Attach. After the last program, the device holds no goroutine and no buffer.
func (d *Device) Detach() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.attached--
	if d.attached == 0 {
		d.cores.close()
		d.system.Shutdown()
		if d.armed {
			d.shrink.Stop()
		}
		d.cores, d.system, d.armed = nil, nil, false
		d.memory.Shrink()
	}
}
