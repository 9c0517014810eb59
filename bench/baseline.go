package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/jsonfile"
	"github.com/gerun/gerun/streams"
)

// formatVersion changes only when a key changes its meaning. Every earlier version must still be read.
const formatVersion = 1

// Setup is what two results must share to be compared.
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

func describe(program *gerun.Program, feeds gerun.Feeds, concurrency int) Setup {
	device := program.Device().Spec()
	setup := Setup{
		Version: formatVersion, CPU: cpuName(), Threads: device.Cores, Concurrency: concurrency,
		Inputs: map[string]string{}, Device: device,
	}
	for name, t := range feeds {
		setup.Inputs[name] = t.String()
	}
	return setup
}

// Comparison sets a result against a baseline, each by the median of its rounds' medians.
type Comparison struct {
	// Before and After are in milliseconds.
	Before float64 `json:"before_ms"`
	After  float64 `json:"after_ms"`
	// Change is 0.1 for a result that is a tenth slower, and negative for a faster one.
	Change float64 `json:"change"`
}

func compare(result, baseline *Result) *Comparison {
	before, after := median(baseline.Rounds), median(result.Rounds)
	return &Comparison{Before: before, After: after, Change: after/before - 1}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ReadResult reads the JSON form of a Result, as this or an earlier release wrote it.
func ReadResult(r io.Reader) (*Result, error) {
	text, err := jsonfile.Read(r, 64<<20)
	if err != nil {
		return nil, fmt.Errorf("not a benchmark's result: %w", err)
	}
	var result Result
	// The keys of a later version may have other types, and then the version is the better complaint.
	if err := json.Unmarshal(text, &result); err != nil && result.Version <= formatVersion {
		return nil, fmt.Errorf("not a benchmark's result: %w", err)
	}
	if err := result.checkWhole(); err != nil {
		return nil, err
	}
	return &result, nil
}

func (r *Result) checkWhole() error {
	switch {
	case r.Version < 1:
		return errors.New(`not a benchmark's result: it has no "version"`)
	case r.Version > formatVersion:
		return fmt.Errorf("the result's format is version %d, and this release reads up to version %d", r.Version, formatVersion)
	case len(r.Rounds) == 0 || median(r.Rounds) <= 0:
		return errors.New(`the result needs times above zero in "round_medians_ms"`)
	}
	return nil
}

func (s Setup) checkComparable(baseline *Result) error {
	if err := baseline.checkWhole(); err != nil {
		return err
	}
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
