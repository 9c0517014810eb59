// Package baseline is a benchmark in the form that users keep, and its comparison with a later one.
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
}

// Compare sets a result against r.
func (r *Record) Compare(result *bench.Result) *Comparison {
	before, after := median(r.Rounds), median(result.Rounds)
	return &Comparison{Before: before, After: after, Change: after/before - 1}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Read reads a record as this or an earlier release wrote it.
func Read(r io.Reader) (*Record, error) {
	text, err := textfile.ReadObject(r, 64<<20)
	if err != nil {
		return nil, fmt.Errorf("not a benchmark's result: %w", err)
	}
	var record Record
	switch err := json.Unmarshal(text, &record); {
	case record.Version > formatVersion: // whose keys may have other types
		return nil, fmt.Errorf("the result's format is version %d, and this release reads up to version %d", record.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("not a benchmark's result: %w", err)
	case record.Version < 1:
		return nil, errors.New(`not a benchmark's result: it has no "version"`)
	case len(record.Rounds) == 0 || median(record.Rounds) <= 0:
		return nil, errors.New(`the result needs times above zero in "round_medians_ms"`)
	}
	return &record, nil
}
