package kit

import "github.com/gerun/gerun/internal/runner/runenv"

// Misfit is the error for an index, a length or a shape that does not fit. A run blames it on the feeds that it came from.
func Misfit(format string, args ...any) error { return runenv.Misfit(format, args...) }
