// Soak uses gerun as a busy service would, for long enough to show a leak. Run it from the repository's root.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"time"
)

// soak says how much to do.
type soak struct {
	goroutines, runs, cycles, turns, steps int
	digitsFile                             string
	out                                    io.Writer
}

func main() {
	s := soak{out: os.Stdout}
	flag.IntVar(&s.goroutines, "goroutines", 64, "goroutines that share the runs")
	flag.IntVar(&s.runs, "runs", 100_000, "runs, of which one in ten is cancelled and one in ten gets bad input")
	flag.IntVar(&s.cycles, "cycles", 1_000, "times to load, compile, run and close a model")
	flag.IntVar(&s.turns, "turns", 10_000_000, "turns of one loop")
	flag.IntVar(&s.steps, "steps", 1_000_000, "steps of one iterator")
	flag.StringVar(&s.digitsFile, "model", "examples/digits/model.pb", "the digits model")
	flag.Parse()
	if err := s.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// heapSlack is for what Go's runtime keeps for good, such as the records of goroutines that have ended.
const heapSlack = 512 << 10

func (s soak) run(ctx context.Context) error {
	// The first use of a model's reader fills tables that stay.
	if err := s.cycle(ctx); err != nil {
		return err
	}
	heap, goroutines := liveHeap(), runtime.NumGoroutine()
	fmt.Fprintf(s.out, "start: heap %d KiB, %d goroutines\n", heap>>10, goroutines)
	for _, phase := range []func(context.Context) (string, error){s.crowd, s.reload, s.longLoop, s.longIterator} {
		began := time.Now()
		summary, err := phase(ctx)
		if err != nil {
			return err
		}
		took := time.Since(began)
		goroutinesNow, heapNow := settledGoroutines(goroutines), liveHeap()
		fmt.Fprintf(s.out, "%s, in %.1f s; then heap %d KiB, %d goroutines\n", summary, took.Seconds(), heapNow>>10, goroutinesNow)
		if heapNow > heap+heapSlack || goroutinesNow > goroutines {
			return fmt.Errorf("a leak of %d bytes and %d goroutines", heapNow-heap, goroutinesNow-goroutines)
		}
	}
	return nil
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // a sync.Pool takes two to empty
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// settledGoroutines gives those that have been told to end a moment to do so.
func settledGoroutines(want int) int {
	for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > want && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return runtime.NumGoroutine()
}
