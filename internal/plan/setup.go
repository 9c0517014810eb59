package plan

import (
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/device/metrics"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// Setup is what actors.Option sets. Only package gerun can give all of it.
type Setup struct {
	Limits limit.Limits
	// Files is what the plan may read. By default that is nothing.
	Files runenv.Files
	Meter *metrics.Meter // may be nil
	// Link, if set, takes the place of the device's own.
	Link *device.Link
}
