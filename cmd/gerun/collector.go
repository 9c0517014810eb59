package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

// Nearly all of the heap is weights, which cost the collector nothing to mark. Go's default, room
// for as much garbage again, would double the process's memory and save no time.
const (
	garbagePercent = 20
	leastGarbage   = 16 << 20
)

// limitGarbage sets the collector's pace for the model that has been loaded, unless the user has set one.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(garbagePercent, 100*leastGarbage/max(live[0].Value.Uint64(), leastGarbage))))
}
