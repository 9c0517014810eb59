// Package seed gives randomised tests their seed, from the environment variable that package rapid also reads.
package seed

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
)

// Value is RAPID_SEED, or 1 if that is not set.
func Value() uint64 {
	value, err := strconv.ParseUint(cmp.Or(os.Getenv("RAPID_SEED"), "1"), 0, 64)
	if err != nil {
		panic(fmt.Errorf("RAPID_SEED: %w", err))
	}
	return value
}

// Rand returns a generator that starts from Value.
func Rand() *rand.Rand { return rand.New(rand.NewPCG(Value(), 2)) }
