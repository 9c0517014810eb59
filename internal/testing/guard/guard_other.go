//go:build !unix

package guard

import (
	"slices"
	"testing"
)

// Copy copies values. Only Unix systems put guard pages around the copy.
func Copy[T any](_ testing.TB, values []T) []T { return slices.Clone(values) }
