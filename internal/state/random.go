package state

import (
	"math/rand/v2"
	"sync"

	"github.com/gerun/gerun/internal/runner/runenv"
)

// Seed decides a sequence of random numbers. The zero value asks for a different one every time.
type Seed [2]uint64

// Mix scrambles a word, so that seeds which differ by little give unrelated numbers. It is SplitMix64's step.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Generator hands out seeds, one for each time that a random op runs.
type Generator struct {
	mu     sync.Mutex
	source *rand.PCG
}

// NewGenerator returns a generator whose draws depend only on seed.
func NewGenerator(seed Seed) *Generator {
	if seed == (Seed{}) {
		seed = Seed{rand.Uint64(), rand.Uint64()}
	}
	return &Generator{source: rand.NewPCG(Mix(seed[0]), Mix(seed[1]))}
}

// Draw returns the next seed.
func (g *Generator) Draw() Seed {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Seed{g.source.Uint64(), g.source.Uint64()}
}

// GeneratorState returns where the store's generator of that name has got to, or nil if it has not drawn yet.
func GeneratorState(store *runenv.Store, name string) []byte {
	g := runenv.Find[Generator](store, name)
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	encoded, _ := g.source.MarshalBinary() // which never fails
	return encoded
}

// SetGeneratorState has a generator go on from what GeneratorState returned.
func SetGeneratorState(store *runenv.Store, name string, encoded []byte) error {
	g, err := runenv.Shared(store, name, func() *Generator { return NewGenerator(Seed{}) })
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.source.UnmarshalBinary(encoded)
}
