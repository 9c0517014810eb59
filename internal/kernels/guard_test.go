package kernels

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/guard"
)

func guarded[T any](t testing.TB, values []T) []T { return guard.Copy(t, values) }
