// Package baseline is a benchmark or a simulation in the form that users keep, and its comparison with a later one.
package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/internal/base/textfile"
)

// formatVersion changes only when a key changes its meaning. Every earlier version must still be read.
const formatVersion = 1

// Record is what gerun bench --json prints, and --baseline reads.
type Record struct {
	Setup
	bench.Result
	// Load and Compile are in milliseconds.
	Load     float64     `json:"load_ms"`
	Compile  float64     `json:"compile_ms"`
	Baseline *Comparison `json:"baseline,omitempty"`
}

// Comparison sets a record against a baseline, each by the median of its rounds' medians.
type Comparison struct {
	// Before and After are in milliseconds.
	Before float64 `json:"before_ms"`
	After  float64 `json:"after_ms"`
	// Change is 0.1 for a result that is a tenth slower, and negative for a faster one.
	Change float64 `json:"change"`
	// Least is the part of the change that noise cannot explain: the fastest round against the baseline's upper quartile.
	Least float64 `json:"least_change,omitzero"`
}

// Compare sets a result against r.
func (r *Record) Compare(result *bench.Result) *Comparison {
	before, after := median(r.Rounds), median(result.Rounds)
	slow := slices.Sorted(slices.Values(r.Rounds))[3*len(r.Rounds)/4]
	return &Comparison{Before: before, After: after, Change: after/before - 1, Least: slices.Min(result.Rounds)/slow - 1}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Read reads a record as this or an earlier release wrote it.
func Read(r io.Reader) (*Record, error) {
	record, err := decode[Record](r, "benchmark")
	if err == nil && (len(record.Rounds) == 0 || median(record.Rounds) <= 0) {
		return nil, errors.New(`the result needs times above zero in "round_medians_ms"`)
	}
	return record, err
}

// decode reads the result of a benchmark or of a simulation, and refuses the other.
func decode[T Record | Simulated](r io.Reader, want string) (*T, error) {
	refuse := func(cause error) (*T, error) { return nil, fmt.Errorf("not a %s's result: %w", want, cause) }
	text, err := textfile.ReadObject(r, 64<<20)
	if err != nil {
		return refuse(err)
	}
	// The other keys of a later version may have other types.
	head := struct {
		Version int
		Kind    string
	}{Kind: "benchmark"}
	switch err := json.Unmarshal(text, &head); {
	case head.Version > formatVersion:
		return nil, fmt.Errorf("the result's format is version %d, and this release reads up to version %d", head.Version, formatVersion)
	case err != nil:
		return refuse(err)
	case head.Version < 1:
		return refuse(errors.New(`it has no "version"`))
	case head.Kind != want:
		return refuse(fmt.Errorf("it is a %s's", head.Kind))
	}
	record := new(T)
	if err := json.Unmarshal(text, record); err != nil {
		return refuse(err)
	}
	return record, nil
}
