// Package device is the machinery of the emulated device: its cores and its memory.
package device

import (
	"errors"
	"sync"
	"time"

	"github.com/gerun/gerun/internal/memory"
)

// ErrClosed is the error for using a device or a program after Close.
var ErrClosed = errors.New("closed")

// shrinkDelay is how long a device stays idle before it gives its free buffers back.
const shrinkDelay = 2 * time.Second

// Device has workers only while a program is attached to it, so it needs no closing of its own.
type Device struct {
	count   int
	streams int
	spin    bool
	memory  *memory.Pool

	mu       sync.Mutex
	attached int
	cores    *Cores
	shrink   *time.Timer
	armed    bool
	lastRun  time.Time
}

// Spec describes a device; see streams.DeviceSpec.
type Spec struct {
	Cores, Streams int
	MemoryBytes    int64
	Spin           bool
}

// New returns a device.
func New(spec Spec) *Device {
	return &Device{count: spec.Cores, streams: spec.Streams, spin: spec.Spin, memory: &memory.Pool{Capacity: spec.MemoryBytes}}
}

// Spec describes the device.
func (d *Device) Spec() Spec {
	return Spec{Cores: d.count, Streams: d.streams, MemoryBytes: d.memory.Capacity, Spin: d.spin}
}

// Memory is the device's pool.
func (d *Device) Memory() *memory.Pool { return d.memory }

// Attach returns the device's cores, starting them for the first program.
func (d *Device) Attach() (*Cores, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.attached == 0 {
		cores, err := newCores(d.count, d.spin)
		if err != nil {
			return nil, err
		}
		d.cores = cores
	}
	d.attached++
	return d.cores, nil
}

// Detach undoes Attach. After the last program, the device holds no goroutine and no buffer.
func (d *Device) Detach() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.attached--; d.attached == 0 {
		d.cores.close()
		if d.armed {
			d.shrink.Stop()
		}
		d.cores, d.armed = nil, false
		d.memory.Shrink()
	}
}

// BeginRun notes that an attached program has started a run.
func (d *Device) BeginRun() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cores.runs.Add(1)
}

// EndRun undoes BeginRun.
func (d *Device) EndRun() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastRun = time.Now()
	if d.cores.runs.Add(-1) == 0 && !d.armed {
		d.shrink, d.armed = time.AfterFunc(shrinkDelay, d.shrinkIfIdle), true
	}
}

func (d *Device) shrinkIfIdle() {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch idle := time.Since(d.lastRun); {
	case d.cores == nil || d.cores.runs.Load() > 0:
		d.armed = false
	case idle < shrinkDelay:
		d.shrink.Reset(shrinkDelay - idle)
	default:
		d.armed = false
		d.memory.Shrink()
	}
}
