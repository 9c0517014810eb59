// Package runenv is what an executor lends to the kernels of one run: cores, the session's state, and limits.
package runenv

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/gerun/gerun/internal/base/limit"
)

// Cores runs the chunks of a split kernel.
type Cores interface {
	// Count is the number of cores.
	Count() int
	// Split calls body on consecutive ranges of at most grain items that together cover [0, n), and returns when
	// all are done. It hands out no more ranges once stop is set, and passes on a panic in body.
	Split(n, grain int, stop *atomic.Bool, body func(lo, hi int))
}

// Env is the setting of one run. It is the context that the run's kernels see.
type Env struct {
	context.Context
	Cores  Cores // nil means only the calling goroutine
	Store  *Store
	Limits limit.Limits
	Files  Files
	Open   *OpenFiles // may be nil
	// Stop is set when the run is cancelled or has failed. It is cheaper to poll than the context.
	Stop atomic.Bool
}

// NewEnv returns the setting for a run outside any device, with state of its own.
func NewEnv(ctx context.Context) *Env {
	return &Env{Context: ctx, Store: new(Store), Limits: limit.Default}
}

// Of returns the Env behind a kernel's context.
func Of(ctx context.Context) *Env {
	if env, ok := ctx.(*Env); ok {
		return env
	}
	return NewEnv(ctx)
}

// Stopped returns why the run should end early, or nil.
func (e *Env) Stopped() error {
	if err := e.Err(); err != nil {
		return err
	}
	if e.Stop.Load() {
		return context.Canceled
	}
	return nil
}

// Store holds what outlives a run, by name. The zero value is empty and ready.
type Store struct{ objects sync.Map }

// Shared returns the store's object of that name, which create makes on first use.
func Shared[T any](s *Store, name string, create func() *T) (*T, error) {
	object, ok := s.objects.Load(name)
	if !ok {
		object, _ = s.objects.LoadOrStore(name, create())
	}
	typed, ok := object.(*T)
	if !ok {
		return nil, fmt.Errorf("the name %q is taken by state of another kind", name)
	}
	return typed, nil
}

// Single returns the store's one T that has no name, which starts as the zero value.
func Single[T any](s *Store) *T {
	key := reflect.TypeFor[T]()
	object, ok := s.objects.Load(key)
	if !ok {
		object, _ = s.objects.LoadOrStore(key, new(T))
	}
	return object.(*T)
}

// All returns the store's objects of one type, by name.
func All[T any](s *Store) map[string]*T {
	found := map[string]*T{}
	s.objects.Range(func(name, object any) bool {
		if typed, ok := object.(*T); ok {
			found[fmt.Sprint(name)] = typed
		}
		return true
	})
	return found
}

// Named yields the store's objects that have a name.
func (s *Store) Named() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		s.objects.Range(func(key, object any) bool {
			name, named := key.(string)
			return !named || yield(name, object)
		})
	}
}

// Find returns the store's object of that name and type, or nil.
func Find[T any](s *Store, name string) *T {
	object, _ := s.objects.Load(name)
	typed, _ := object.(*T)
	return typed
}
