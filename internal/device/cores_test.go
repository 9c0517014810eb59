package device

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func attached(t *testing.T, spec Spec) *Cores {
	t.Helper()
	d := New(spec)
	cores, _, err := d.Attach()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Detach)
	return cores
}

func TestJobsAndChunksNeverUseMoreThanTheCores(t *testing.T) {
	for _, spec := range []Spec{{Cores: 1, NoSpin: true}, {Cores: 3, NoSpin: true}, {Cores: 2}} {
		cores := attached(t, spec)
		var busy, items atomic.Int32
		var jobs sync.WaitGroup
		for range 50 {
			jobs.Add(1)
			cores.NewClient().Submit(func() {
				cores.NewClient().Submit(func() { // a job may submit, even on one core
					defer jobs.Done()
					cores.Split(100, 7, new(atomic.Bool), func(lo, hi int) {
						if int(busy.Add(1)) > spec.Cores {
							t.Errorf("more than %d chunks run at once", spec.Cores)
						}
						items.Add(int32(hi - lo))
						busy.Add(-1)
					})
				})
			})
		}
		jobs.Wait()
		if items.Load() != 5000 {
			t.Errorf("%d items ran, want 5000", items.Load())
		}
	}
}

func TestAParkedCoreJoinsASplit(t *testing.T) {
	cores := attached(t, Spec{Cores: 2})
	var both sync.WaitGroup
	both.Add(2)
	ended := make(chan int32)
	cores.NewClient().Submit(func() {
		var chunks atomic.Int32
		cores.Split(2, 1, new(atomic.Bool), func(int, int) {
			both.Done()
			both.Wait() // for ever, unless the chunks run at once
			chunks.Add(1)
		})
		ended <- chunks.Load()
	})
	if chunks := <-ended; chunks != 2 {
		t.Errorf("%d chunks ran, want 2", chunks)
	}
}

func TestAPanicInAChunkReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v, want the chunk's panic", cause)
		}
	}()
	attached(t, Spec{Cores: 2}).Split(64, 1, new(atomic.Bool), func(lo, _ int) {
		if lo == 40 {
			panic("broken")
		}
	})
}

func TestABorrowedCoreIsNotAlsoAWorkers(t *testing.T) {
	for _, spec := range []Spec{{Cores: 1, NoSpin: true}, {Cores: 3, NoSpin: true}, {Cores: 2}} {
		cores := attached(t, spec)
		var busy atomic.Int32
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() {
				client, done := cores.NewClient(), make(chan struct{}, 1)
				job := func() {
					cores.Split(8, 1, new(atomic.Bool), func(int, int) {
						if int(busy.Add(1)) > spec.Cores {
							t.Errorf("more than %d chunks run at once", spec.Cores)
						}
						runtime.Gosched()
						busy.Add(-1)
					})
					done <- struct{}{}
				}
				for range 200 {
					client.Borrow(func() { client.Submit(job) })
					<-done
				}
			})
		}
		callers.Wait()
	}
}

func TestOnlyTheFirstJobBorrowsACore(t *testing.T) {
	client := attached(t, Spec{Cores: 1, NoSpin: true}).NewClient()
	first, second := false, make(chan struct{})
	client.Borrow(func() {
		client.Submit(func() {
			client.Submit(func() { second <- struct{}{} }) // which would never return on this goroutine
			first = true
		})
	})
	if !first {
		t.Error("a job waited for a worker although the core was idle")
	}
	<-second
}
