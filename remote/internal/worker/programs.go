package worker

import (
	"crypto/sha256"
	"runtime/debug"
	"sync"

	"github.com/gerun/gerun/remote/internal/wire"
)

// programCache shares compiled parts among the seats that use them. It also keeps the one that was last given up,
// for a driver that comes again.
type programCache struct {
	// compiling is held by one compilation at a time, since each reads a whole model.
	compiling sync.Mutex

	mu    sync.Mutex
	parts map[programKey]*sharedPart
}

type programKey [sha256.Size]byte

type sharedPart struct {
	*part
	users int
}

// keyOf digests all that decides the part which a message with Open asks for.
func keyOf(m *wire.Message) (programKey, error) {
	encoded, err := wire.Encode(&wire.Message{Seat: wire.Seat{Device: m.Seat.Device}, Open: &wire.Open{Program: m.Open.Program}, Named: m.Named})
	hash := sha256.New()
	for _, piece := range encoded {
		hash.Write(piece)
	}
	return programKey(hash.Sum(nil)), err
}

// take returns a part, which the caller must release.
func (c *programCache) take(key programKey, compile func() (*part, error)) (*part, error) {
	if found := c.find(key); found != nil {
		return found, nil
	}
	c.compiling.Lock()
	defer c.compiling.Unlock()
	if found := c.find(key); found != nil {
		return found, nil
	}
	compiled, err := compile()
	debug.FreeOSMemory() // the model as it was read, with the weights of other devices
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parts == nil {
		c.parts = map[programKey]*sharedPart{}
	}
	c.parts[key] = &sharedPart{compiled, 1}
	return compiled, nil
}

// find drops the unused part if it is not the one wanted, since another is about to take its memory.
func (c *programCache) find(key programKey) *part {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.parts[key]
	if found == nil {
		c.dropUnused()
		return nil
	}
	found.users++
	return found.part
}

func (c *programCache) release(key programKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parts[key].users == 1 {
		c.dropUnused()
	}
	c.parts[key].users--
}

func (c *programCache) dropUnused() {
	for key, shared := range c.parts {
		if shared.users == 0 {
			delete(c.parts, key)
		}
	}
}
