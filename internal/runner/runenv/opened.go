package runenv

import (
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// Opened remembers which files a model has opened. A nil one remembers nothing.
type Opened struct {
	mu           sync.Mutex
	paths, names map[string]bool
}

func (o *Opened) add(path string) {
	if o != nil {
		o.note(&o.paths, path)
	}
}

func (o *Opened) addName(name string) {
	if o != nil && fs.ValidPath(name) {
		o.note(&o.names, name)
	}
}

func (o *Opened) note(set *map[string]bool, key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[key] = true
}

// Paths returns where those on disk are, in order.
func (o *Opened) Paths() []string {
	if o == nil {
		return nil
	}
	return o.sorted(&o.paths)
}

// Names returns the relative names that the model opened them by, in order.
func (o *Opened) Names() []string {
	if o == nil {
		return nil
	}
	return o.sorted(&o.names)
}

func (o *Opened) sorted(set *map[string]bool) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(*set))
}
