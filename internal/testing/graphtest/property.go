package graphtest

import (
	"flag"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/internal/testing/seed"
)

// Check tests a property on the same cases each time, unless RAPID_SEED or -rapid.seed chooses others.
// -rapid.checks says how many.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	// Reading the variable here, and not only as rapid starts, lets go test see that a cached result is of another seed.
	fromEnvironment := strconv.FormatUint(seed.Value(), 10)
	if chosen := flag.Lookup("rapid.seed").Value; chosen.String() == "0" {
		if err := chosen.Set(fromEnvironment); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// SomeOf draws none of the names half of the time, and else any subset.
func SomeOf(t *rapid.T, names ...string) []string {
	if !rapid.Bool().Draw(t, "some") {
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return !rapid.Bool().Draw(t, name) })
}
