package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets how much garbage may build up, now and after each collection, unless the user has set that.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		repace(0)
	}
}

func repace(before uint64) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	percent := garbagePercent(heap[0].Value.Uint64(), heap[1].Value.Uint64())
	if percent != before { // since it stops the world
		debug.SetGCPercent(int(percent))
	}
	runtime.AddCleanup(new(*int), repace, percent)
}

// garbagePercent leaves room for as much garbage as there is to scan. Nearly all of a large heap is weights, which cost the
// collector nothing: Go's default, room for as much again, would double the process's memory and save no time.
func garbagePercent(live, scanned uint64) uint64 {
	const leastPercent, leastGarbage, leastHeap, step = 20, 16 << 20, 4 << 20, 10
	return max(100*max(min(scanned, live), leastGarbage)/max(live, leastHeap)/step*step, leastPercent)
}
