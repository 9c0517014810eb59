package graphtest

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Check tests a property on the same cases each time, unless -rapid.seed chooses others. -rapid.checks says how many.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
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
