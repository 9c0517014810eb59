package runenv

import (
	"maps"
	"slices"
	"sync"
)

// Opened remembers which files on disk a model has opened. A nil one remembers nothing.
type Opened struct {
	mu    sync.Mutex
	paths map[string]bool
}

func (o *Opened) add(path string) {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.paths == nil {
		o.paths = map[string]bool{}
	}
	o.paths[path] = true
}

// Paths returns them in order.
func (o *Opened) Paths() []string {
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(o.paths))
}
