// Package models keeps the models at a path loaded as their files change, and runs their requests.
package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/serve/internal/status"
)

// Config says how to load and run models.
type Config struct {
	// Options returns what to load and compile a model with.
	Options func(model string) ([]gerun.LoadOption, []gerun.Option)
	// Workers is how many batches of one model run at once, and MostRows how many rows one has.
	Workers, MostRows int
	MostSequences     int
	SequenceIdle      time.Duration
	Log               *slog.Logger
	Registerer        prometheus.Registerer
	// Loaded is told of each attempt to load a model, and Ran how many requests each run served.
	Loaded func(model string, err error)
	Ran    func(model string, requests int)
}

// Repository is the models at a path.
type Repository struct {
	path   string
	config Config
	*sequences

	reloading sync.Mutex
	mu        sync.RWMutex
	entries   map[key]entry
}

// entry is what the latest attempt to load a version left.
type entry struct {
	stamp uint64
	// model is the last that did load, or nil.
	model *Model
}

// Open loads the models at a path. It fails only if none loads.
func Open(ctx context.Context, path string, config Config) (*Repository, error) {
	r := &Repository{path: path, config: config, entries: map[key]entry{}, sequences: newSequences(config)}
	err := r.Reload(ctx)
	switch {
	case slices.ContainsFunc(r.Index(), func(s State) bool { return s.Ready }):
		return r, nil
	case err == nil:
		return nil, fmt.Errorf("%s holds no model", path)
	default:
		return nil, err
	}
}

// Reload loads each model that is new or has changed, and drops those that are gone. A request under way keeps the model
// that it began with. One that fails to load leaves the old in service, and is tried again when it changes again.
func (r *Repository) Reload(ctx context.Context) error {
	r.reloading.Lock()
	defer r.reloading.Unlock()
	sources, err := scan(r.path)
	if err != nil {
		return err
	}
	var errs []error
	found := map[key]bool{}
	for _, s := range sources {
		found[s.key] = true
		if old, known := r.entries[s.key]; !known || old.stamp != s.stamp {
			errs = append(errs, r.load(ctx, s, old))
		}
	}
	for k := range r.entries {
		if !found[k] && r.mayDrop(k, found) {
			r.set(k, nil)
			r.config.Log.Info("model removed", "model", k.name, "version", k.version)
		}
	}
	return errors.Join(errs...)
}

// mayDrop keeps a version that is gone in service while the only others on disk are broken.
func (r *Repository) mayDrop(gone key, found map[key]bool) bool {
	others := 0
	for k := range found {
		if k.name == gone.name && r.entries[k].model != nil {
			return true
		} else if k.name == gone.name {
			others++
		}
	}
	return others == 0
}

func (r *Repository) load(ctx context.Context, s source, old entry) error {
	began := time.Now()
	model, err := load(ctx, s, r.config)
	if ctx.Err() != nil && err != nil {
		return err
	}
	r.config.Loaded(s.name, err)
	if err != nil {
		r.config.Log.Error("model not loaded", "model", s.name, "version", s.version, "error", err, "old_one_serves", old.model != nil)
		r.set(s.key, &entry{stamp: s.stamp, model: old.model})
		return err
	}
	r.set(s.key, &entry{stamp: s.stamp, model: model})
	r.config.Log.Info("model loaded", "model", s.name, "version", s.version, "seconds", time.Since(began).Seconds())
	return nil
}

// set replaces an entry, or with nil removes it.
func (r *Repository) set(k key, e *entry) {
	r.mu.Lock()
	old := r.entries[k].model
	if e == nil {
		delete(r.entries, k)
	} else {
		r.entries[k] = *e
	}
	r.mu.Unlock()
	if old != nil && (e == nil || e.model != old) {
		old.Release()
	}
}

// Acquire returns a version of a model, or with "" its highest. The caller releases it.
func (r *Repository) Acquire(ctx context.Context, name, version string) (*Model, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var best *Model
	known := false
	for k, e := range r.entries {
		if k.name != name || version != "" && version != strconv.Itoa(k.version) {
			continue
		}
		known = true
		if e.model != nil && (best == nil || k.version > best.version) {
			best = e.model
		}
	}
	switch {
	case best != nil:
		status.OutcomeOf(ctx).Model = best.Name
		best.users.Add(1)
		return best, nil
	case known:
		return nil, status.Errorf(http.StatusServiceUnavailable, "model %q did not load; the server's log says why", name)
	case version != "":
		return nil, status.Errorf(http.StatusNotFound, "there is no version %q of a model %q", version, name)
	default:
		return nil, status.Errorf(http.StatusNotFound, "there is no model %q", name)
	}
}

// State describes one version of a model.
type State struct {
	Name, Version string
	Ready         bool
	// Loaded is when it came into service.
	Loaded time.Time
}

// Index lists the versions of all models, in order.
func (r *Repository) Index() (states []State) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, k := range slices.SortedFunc(maps.Keys(r.entries), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version))
	}) {
		state := State{Name: k.name, Version: strconv.Itoa(k.version)}
		if model := r.entries[k].model; model != nil {
			state.Ready, state.Loaded = true, model.loaded
		}
		states = append(states, state)
	}
	return states
}

// Close lets go of the models. Each closes when its last request ends.
func (r *Repository) Close() {
	r.reloading.Lock()
	defer r.reloading.Unlock()
	r.endAll()
	for k := range r.entries {
		r.set(k, nil)
	}
}
