package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/streams"
)

// Work is what a step is asked to do.
type Work struct {
	// Inputs has the type and shape of each feed, as in "float32[1,3,224,224]".
	Inputs map[string]string `json:"inputs"`
	// Outputs and Targets are sorted. Outputs is nil in a record of a release that kept neither.
	Outputs []string `json:"outputs,omitzero"`
	Targets []string `json:"targets,omitempty"`
}

// DescribeWork returns the work of a program's step.
func DescribeWork(program *gerun.Program, feeds gerun.Feeds, targets []string) Work {
	work := Work{Inputs: map[string]string{}, Outputs: []string{}, Targets: slices.Compact(slices.Sorted(slices.Values(targets)))}
	for name, t := range feeds {
		work.Inputs[name] = t.String()
	}
	for _, output := range program.Plan().Outputs {
		work.Outputs = append(work.Outputs, strings.TrimSuffix(output.Name, ":0"))
	}
	slices.Sort(work.Outputs)
	return work
}

// Setup is what two records must share to be compared.
type Setup struct {
	// Version is that of the JSON format.
	Version     int    `json:"version"`
	CPU         string `json:"cpu"`
	Threads     int    `json:"threads"`
	Concurrency int    `json:"concurrency"`
	// Workers counts the addresses of those that ran the steps.
	Workers int `json:"workers,omitzero"`
	Work
	Device streams.DeviceSpec `json:"device"`
}

// Describe returns the setup of a benchmark on this machine.
func Describe(device streams.DeviceSpec, work Work, concurrency int) Setup {
	return Setup{
		Version: formatVersion, CPU: strings.TrimSpace(cpuid.CPU.BrandName + " (" + runtime.GOARCH + ")"),
		Threads: device.Cores, Concurrency: concurrency, Work: work, Device: device,
	}
}

// CheckComparable refuses a baseline that was measured in another way.
func (s Setup) CheckComparable(baseline Setup) error {
	if baseline.Outputs == nil {
		s.Outputs, s.Targets = nil, nil
	}
	return s.facts().check(baseline.facts())
}

// facts is what bears on a run's time, by name.
type facts map[string]string

func (s Setup) facts() facts {
	f := factsOf(s.Work, s.Device)
	f["cpu"], f["threads"], f["concurrency"], f["no_spin"] = s.CPU, fmt.Sprint(s.Threads), fmt.Sprint(s.Concurrency), fmt.Sprint(s.Device.NoSpin)
	f["workers"] = fmt.Sprint(s.Workers)
	return f
}

// factsOf lists what matters to a measurement and a simulation alike. A device's costs do, since they shape the plan.
func factsOf(w Work, d streams.DeviceSpec) facts {
	f := facts{
		"outputs": strings.Join(w.Outputs, ", "), "targets": strings.Join(w.Targets, ", "),
		"streams": fmt.Sprint(d.Streams), "devices": fmt.Sprint(cmp.Or(d.Devices, 1)),
		"link":      fmt.Sprintf("%d x %g bytes/s after %g s", d.CopyEngines, d.LinkBytesPerSecond, d.LinkLatencySeconds),
		"peer link": fmt.Sprintf("%g bytes/s after %g s", d.PeerBytesPerSecond, d.PeerLatencySeconds),
		"compute":   fmt.Sprintf("%d x %g FLOP/s", cmp.Or(d.ComputeUnits, 1), d.UnitFLOPsPerSecond),
		"memory":    fmt.Sprintf("%g bytes/s", d.MemoryBytesPerSecond),
		"launch":    fmt.Sprintf("%g s", d.LaunchSeconds), "event": fmt.Sprintf("%g s", d.EventSeconds),
	}
	for name, desc := range w.Inputs {
		f[fmt.Sprintf("input %q", name)] = desc
	}
	return f
}

func (f facts) check(baseline facts) error {
	var differences []string
	all := maps.Clone(f)
	maps.Copy(all, baseline)
	for _, fact := range slices.Sorted(maps.Keys(all)) {
		if f[fact] != baseline[fact] {
			differences = append(differences, fmt.Sprintf("%s was %q and is %q", fact, baseline[fact], f[fact]))
		}
	}
	if len(differences) > 0 {
		return fmt.Errorf("the baseline was measured differently, so make a new one: %s", strings.Join(differences, "; "))
	}
	return nil
}
