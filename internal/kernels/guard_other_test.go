//go:build !unix

package kernels

import (
	"slices"
	"testing"
)

// guarded copies values. Only Unix systems put guard pages around the copy.
func guarded[T any](_ testing.TB, values []T) []T { return slices.Clone(values) }
