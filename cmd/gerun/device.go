package main

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun/streams"
)

// deviceFlags describe the device: a file, and flags that override it.
type deviceFlags struct {
	file  string
	spec  streams.DeviceSpec
	given func(flag string) bool
	// workers is for the commands that can use them, and register it.
	workers workersFlags
}

func (f *deviceFlags) register(flags *pflag.FlagSet) {
	f.given = flags.Changed
	flags.StringVar(&f.file, "device", "", "a JSON `FILE` that describes the emulated device; flags override it (default: this machine)")
	flags.IntVar(&f.spec.Cores, "threads", 0, "the device's cores, `N` (default: all of this machine's)")
	flags.IntVar(&f.spec.Streams, "streams", 0, "at most `N` compute streams (default: one for each core)")
	flags.BoolVar(&f.spec.NoSpin, "no-spin", false, "park idle cores at once, for a shared host")
	flags.Var((*bytesFlag)(&f.spec.MemoryBytes), "max-memory", "refuse to use more `BYTES` of device memory, such as 4GiB (default: half of the machine's)")
}

// registerCutting adds the flag for a command that can cut a model over devices.
func (f *deviceFlags) registerCutting(flags *pflag.FlagSet) {
	flags.IntVar(&f.spec.Devices, "devices", 0, "cut the model over `N` such devices, which with --workers are a worker each (default 1)")
}

func (f *deviceFlags) open() (*streams.Device, error) {
	spec, err := f.readFile()
	if err != nil {
		return nil, err
	}
	if f.given("threads") {
		spec.Cores = f.spec.Cores
	}
	if f.given("streams") {
		spec.Streams = f.spec.Streams
	}
	if f.given("no-spin") {
		spec.NoSpin = f.spec.NoSpin
	}
	if f.given("max-memory") {
		spec.MemoryBytes = f.spec.MemoryBytes
	}
	if f.given("devices") {
		spec.Devices = f.spec.Devices
	}
	device, err := f.workers.newDevice(spec)
	if err != nil {
		return nil, usageError{err}
	}
	return device, nil
}

func (f *deviceFlags) readFile() (streams.DeviceSpec, error) {
	if f.file == "" {
		return streams.DeviceSpec{}, nil
	}
	file, err := os.Open(f.file)
	if err != nil {
		return streams.DeviceSpec{}, err
	}
	defer file.Close()
	spec, err := streams.ReadDeviceSpec(file)
	return spec, inFile(f.file, err)
}
