// Package setup holds the settings of an executor, of which only package gerun can give all.
package setup

import (
	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/metrics"
)

// Executor is what actors.Option sets.
type Executor struct {
	Limits limit.Limits
	// Files is what the plan may read. By default that is nothing.
	Files machine.Files
	Meter *metrics.Meter // may be nil
}
