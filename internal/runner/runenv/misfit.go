package runenv

import "fmt"

// MisfitError is a kernel's refusal of an index, a length or a shape. Where that came from a feed, it is the caller's
// mistake rather than the model's.
type MisfitError struct{ message string }

func (e *MisfitError) Error() string { return e.message }

// Misfit returns a *MisfitError.
func Misfit(format string, args ...any) error { return &MisfitError{fmt.Sprintf(format, args...)} }
