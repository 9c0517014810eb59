package state

import (
	"testing"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
)

func started(d *Dataset) *Iterator {
	it := NewIterator("feeder")
	it.Start(d)
	return it
}

func wantNext(t *testing.T, env *runenv.Env, it *Iterator, want ...string) {
	t.Helper()
	for _, w := range want {
		element, err := it.Next(env, true)
		got := show(element)
		if err != nil {
			got = err.Error()
		}
		if got != w {
			t.Errorf("got %s, want %s", got, w)
		}
	}
}

func TestSettlePutsElementsBackInOrder(t *testing.T) {
	env, it := runenv.NewEnv(t.Context()), started(upTo(4))
	wantNext(t, env, it, "0")
	Settle(env.Store, false)
	wantNext(t, env, it, "1", "2")
	it.FetchAhead(env)
	Settle(env.Store, true)
	wantNext(t, env, it, "1", "2", "3", ErrEnd.Error(), ErrEnd.Error())
}

func TestStartDiscardsWhatWasFetched(t *testing.T) {
	env, it := runenv.NewEnv(t.Context()), started(upTo(4).Skip(2))
	wantNext(t, env, it, "2")
	it.FetchAhead(env)
	it.Start(upTo(4))
	Settle(env.Store, true)
	wantNext(t, env, it, "0")
}

func TestFetchAheadKeepsErrorsButNotInterruptions(t *testing.T) {
	env, it := runenv.NewEnv(t.Context()), started(upTo(4).Map(stuttering()).Map(failsOnTwo))
	for _, want := range []string{"0", "1", "two", "3"} {
		for range 5 {
			it.FetchAhead(env)
		}
		if len(it.waiting) != 1 {
			t.Fatalf("%d elements are waiting", len(it.waiting))
		}
		wantNext(t, env, it, want)
	}
}

func TestNoFetchAheadFromAVariable(t *testing.T) {
	env := runenv.NewEnv(t.Context())
	f := closure(func(x int64) int64 { return x })
	f.Captured = Element{op.Must(variableNamed(env.Store, "v")).handle}
	it := started(Zip(upTo(4), upTo(4).Map(f)).Repeat(2))
	it.FetchAhead(env)
	if len(it.waiting) != 0 {
		t.Error("an element was fetched")
	}
}

func TestIteratorWithoutDataset(t *testing.T) {
	env, it := runenv.NewEnv(t.Context()), NewIterator("feeder")
	it.FetchAhead(env)
	_, err := it.Next(env, false)
	wantError(t, err, `"feeder"`, "not initialised")
}
