package main

import "testing"

func TestGarbageHasRoomForWhatIsScanned(t *testing.T) {
	const mebibyte = 1 << 20
	for name, c := range map[string]struct{ live, scanned, want uint64 }{
		"before a collection": {0, 0, 400},
		"a small model":       {8, 3, 200},
		"large weights":       {1000, 5, 20},
		"a large graph":       {200, 150, 70},
		"new garbage":         {200, 300, 100},
	} {
		if got := garbagePercent(c.live*mebibyte, c.scanned*mebibyte); got != c.want {
			t.Errorf("%s: got %d%%, want %d%%", name, got, c.want)
		}
	}
}
