package streams

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"strings"

	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/internal/device"
)

// DeviceSpec describes an emulated device. The zero value is this machine.
type DeviceSpec struct {
	// Cores bounds the threads that streams and split kernels use together. The default is GOMAXPROCS.
	Cores int `json:"cores"`
	// Streams is the most compute streams that a plan has on each device. The default is one for each core or, in a
	// description with ComputeUnits or a kernel's costs, for each compute unit: such a plan is the same on every host.
	Streams int `json:"streams"`
	// MemoryBytes bounds the memory that running programs hold for their tensors.
	// Zero allows half of the machine's memory, or of the container's.
	MemoryBytes int64 `json:"memory_bytes"`
	// NoSpin parks a core as soon as it has no work. That suits a shared host, and costs latency.
	NoSpin bool `json:"no_spin"`

	// CopyEngines is how many transfers cross the host link at once. The default is one.
	CopyEngines int `json:"copy_engines"`
	// LinkBytesPerSecond is the bandwidth of each copy engine. Zero means no bound.
	LinkBytesPerSecond float64 `json:"link_bytes_per_second"`
	// LinkLatencySeconds is added to the time of each transfer.
	LinkLatencySeconds float64 `json:"link_latency_seconds"`

	// ConcurrentRuns is the most runs under way at once. The default is four for each core, and at least 16.
	ConcurrentRuns int `json:"concurrent_runs"`
	// QueuedRuns is how many more may wait for their turn. The default is 10,000, and -1 means none.
	QueuedRuns int `json:"queued_runs"`
	// StallSeconds is how long a queued run waits while no other run ends. The default is 60.
	StallSeconds float64 `json:"stall_seconds"`

	// The costs below guide the planner and time a simulation. They never slow a real run, and one that is zero takes no time.

	// ComputeUnits is how many units each device has, which its streams share. The default is one.
	ComputeUnits int `json:"compute_units,omitzero"`
	// UnitFLOPsPerSecond is the floating-point operations a second of one unit.
	UnitFLOPsPerSecond float64 `json:"unit_flops_per_second,omitzero"`
	// MemoryBytesPerSecond is the bandwidth of each device's memory, which its streams share.
	MemoryBytesPerSecond float64 `json:"memory_bytes_per_second,omitzero"`
	// LaunchSeconds is how long a stream takes to start a kernel.
	LaunchSeconds float64 `json:"launch_seconds,omitzero"`
	// EventSeconds is how long a message takes from one actor to another.
	EventSeconds float64 `json:"event_seconds,omitzero"`

	// Devices is how many such devices a plan is cut over. The default is one. In a real run they share Cores and MemoryBytes.
	Devices int `json:"devices,omitzero"`
	// PeerBytesPerSecond is the bandwidth of the link on which each device sends to the others.
	PeerBytesPerSecond float64 `json:"peer_bytes_per_second,omitzero"`
	// PeerLatencySeconds is added to the time of each transfer between devices.
	PeerLatencySeconds float64 `json:"peer_latency_seconds,omitzero"`
}

// ReadDeviceSpec reads a description in JSON. It refuses unknown keys, and values that NewDevice would.
func ReadDeviceSpec(r io.Reader) (DeviceSpec, error) {
	text, err := textfile.ReadObject(r, 1<<20)
	if err != nil {
		return DeviceSpec{}, fmt.Errorf("not a device's description: %w", err)
	}
	var spec DeviceSpec
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&spec)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Float64: "a number"}[mismatch.Type.Kind()]
		return DeviceSpec{}, fmt.Errorf("%q takes %s, not this %s", mismatch.Field, cmp.Or(want, "a whole number in digits"), mismatch.Value)
	}
	if err != nil {
		var keys []string
		for field := range reflect.TypeFor[DeviceSpec]().Fields() {
			keys = append(keys, strings.TrimSuffix(field.Tag.Get("json"), ",omitzero"))
		}
		return DeviceSpec{}, fmt.Errorf("%w; a device has %s", err, strings.Join(keys, ", "))
	}
	return spec, spec.check()
}

func (s DeviceSpec) check() error {
	const mostUnits, mostRuns, mostSeconds, mostRate = 4096, 1 << 30, 1e9, 1e30
	for _, field := range []struct {
		key                string
		value, least, most float64
	}{
		{"cores", float64(s.Cores), 0, mostUnits},
		{"streams", float64(s.Streams), 0, mostUnits},
		{"memory_bytes", float64(s.MemoryBytes), 0, math.MaxInt64},
		{"copy_engines", float64(s.CopyEngines), 0, mostUnits},
		{"link_bytes_per_second", s.LinkBytesPerSecond, 0, math.MaxInt64},
		{"link_latency_seconds", s.LinkLatencySeconds, 0, mostSeconds},
		{"concurrent_runs", float64(s.ConcurrentRuns), 0, mostRuns},
		{"queued_runs", float64(s.QueuedRuns), -1, mostRuns},
		{"stall_seconds", s.StallSeconds, 0, mostSeconds},
		{"compute_units", float64(s.ComputeUnits), 0, mostUnits},
		{"unit_flops_per_second", s.UnitFLOPsPerSecond, 0, mostRate},
		{"memory_bytes_per_second", s.MemoryBytesPerSecond, 0, mostRate},
		{"launch_seconds", s.LaunchSeconds, 0, mostSeconds},
		{"event_seconds", s.EventSeconds, 0, mostSeconds},
		{"devices", float64(s.Devices), 0, mostUnits},
		{"peer_bytes_per_second", s.PeerBytesPerSecond, 0, mostRate},
		{"peer_latency_seconds", s.PeerLatencySeconds, 0, mostSeconds},
	} {
		if math.IsNaN(field.value) || field.value < field.least || field.value > field.most {
			return fmt.Errorf("a device's %s must be from %g to %g, not %g", field.key, field.least, field.most, field.value)
		}
	}
	return nil
}

// Device is cores, memory and a link to the host, which programs share. It holds goroutines and buffers
// only while a program on it is open.
type Device device.Device

// NewDevice returns a device of the given description.
func NewDevice(spec DeviceSpec) (*Device, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	spec.Cores = cmp.Or(spec.Cores, runtime.GOMAXPROCS(0))
	if device.Spec(spec).Timed() {
		spec.ComputeUnits = cmp.Or(spec.ComputeUnits, 1)
	}
	spec.Streams = cmp.Or(spec.Streams, spec.ComputeUnits, spec.Cores)
	spec.ComputeUnits, spec.Devices = cmp.Or(spec.ComputeUnits, 1), cmp.Or(spec.Devices, 1)
	spec.CopyEngines = cmp.Or(spec.CopyEngines, 1)
	spec.ConcurrentRuns = cmp.Or(spec.ConcurrentRuns, max(16, 4*spec.Cores))
	spec.QueuedRuns = cmp.Or(spec.QueuedRuns, 10_000)
	spec.StallSeconds = cmp.Or(spec.StallSeconds, 60)
	return (*Device)(device.New(device.Spec(spec))), nil
}

// Spec returns the device's description, with the defaults filled in.
func (d *Device) Spec() DeviceSpec { return DeviceSpec((*device.Device)(d).Spec()) }

// MemoryUsage is a snapshot of a device's memory, in bytes.
type MemoryUsage struct {
	// InUse is held by runs, and Idle is kept for the next ones. Peak is the most ever in use.
	InUse, Idle, Peak int64
}

// Memory reports on the device's pool of buffers. Weights and variables are not in it.
func (d *Device) Memory() MemoryUsage { return MemoryUsage((*device.Device)(d).Memory().Usage()) }
