package streams

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/gerun/gerun/internal/device"
)

// DeviceSpec describes an emulated device. The zero value is this machine.
type DeviceSpec struct {
	// Cores bounds the threads that streams and split kernels use together. The default is GOMAXPROCS.
	Cores int `json:"cores"`
	// Streams is the most compute streams in a plan. The default is one for each core.
	Streams int `json:"streams"`
	// MemoryBytes bounds the memory that running programs hold for their tensors. Zero means no bound.
	MemoryBytes int64 `json:"memory_bytes"`
	// NoSpin parks a core as soon as it has no work. That suits a shared host, and costs latency.
	NoSpin bool `json:"no_spin"`
}

// Device is cores and memory that programs share. It holds goroutines and buffers only while a program on it is open.
type Device device.Device

// NewDevice returns a device of the given description.
func NewDevice(spec DeviceSpec) (*Device, error) {
	const mostCores = 4096
	if spec.Cores < 0 || spec.Cores > mostCores || spec.Streams < 0 || spec.MemoryBytes < 0 {
		return nil, fmt.Errorf("a device has up to %d cores, and no negative number of cores, streams or bytes", mostCores)
	}
	cores := cmp.Or(spec.Cores, runtime.GOMAXPROCS(0))
	return (*Device)(device.New(device.Spec{
		Cores: cores, Streams: cmp.Or(spec.Streams, cores), MemoryBytes: spec.MemoryBytes, Spin: !spec.NoSpin,
	})), nil
}

// Spec returns the device's description, with the defaults filled in.
func (d *Device) Spec() DeviceSpec {
	spec := (*device.Device)(d).Spec()
	return DeviceSpec{Cores: spec.Cores, Streams: spec.Streams, MemoryBytes: spec.MemoryBytes, NoSpin: !spec.Spin}
}

// MemoryUsage is a snapshot of a device's memory, in bytes.
type MemoryUsage struct {
	// InUse is held by runs, and Idle is kept for the next ones. Peak is the most ever in use.
	InUse, Idle, Peak int64
}

// Memory reports on the device's pool of buffers. Weights and variables are not in it.
func (d *Device) Memory() MemoryUsage { return MemoryUsage((*device.Device)(d).Memory().Usage()) }
