package baseline

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/streams"
)

// Setup is what two records must share to be compared.
type Setup struct {
	// Version is that of the JSON format.
	Version     int    `json:"version"`
	CPU         string `json:"cpu"`
	Threads     int    `json:"threads"`
	Concurrency int    `json:"concurrency"`
	// Inputs has the type and shape of each feed, as in "float32[1,3,224,224]".
	Inputs map[string]string  `json:"inputs"`
	Device streams.DeviceSpec `json:"device"`
}

// Describe returns the setup of a benchmark on this machine.
func Describe(device streams.DeviceSpec, feeds gerun.Feeds, concurrency int) Setup {
	setup := Setup{
		Version: formatVersion, CPU: strings.TrimSpace(cpuid.CPU.BrandName + " (" + runtime.GOARCH + ")"),
		Threads: device.Cores, Concurrency: concurrency, Inputs: map[string]string{}, Device: device,
	}
	for name, t := range feeds {
		setup.Inputs[name] = t.String()
	}
	return setup
}

// CheckComparable refuses a baseline that was measured in another way.
func (s Setup) CheckComparable(baseline Setup) error {
	var differences []string
	here, there := s.facts(), baseline.facts()
	all := maps.Clone(here)
	maps.Copy(all, there)
	for _, fact := range slices.Sorted(maps.Keys(all)) {
		if here[fact] != there[fact] {
			differences = append(differences, fmt.Sprintf("%s was %q and is %q", fact, there[fact], here[fact]))
		}
	}
	if len(differences) > 0 {
		return fmt.Errorf("the baseline was measured differently, so make a new one: %s", strings.Join(differences, "; "))
	}
	return nil
}

// facts lists what bears on a run's time.
func (s Setup) facts() map[string]string {
	facts := map[string]string{
		"cpu": s.CPU, "threads": fmt.Sprint(s.Threads), "concurrency": fmt.Sprint(s.Concurrency),
		"streams": fmt.Sprint(s.Device.Streams), "no_spin": fmt.Sprint(s.Device.NoSpin),
		"link": fmt.Sprintf("%d x %g bytes/s after %g s", s.Device.CopyEngines, s.Device.LinkBytesPerSecond, s.Device.LinkLatencySeconds),
	}
	for name, desc := range s.Inputs {
		facts[fmt.Sprintf("input %q", name)] = desc
	}
	return facts
}
