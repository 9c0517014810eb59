package worker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/base/limit"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
)

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestAPartHoldsOnlyItsOwnWeights(t *testing.T) {
	w := &Worker{Config: Config{Device: op.Must(streams.NewDevice(streams.DeviceSpec{})), Limits: limit.Default}}
	files := fstest.MapFS{"layers.pbtxt": {Data: gt.Layers(8, 512)}}
	held := func(device, devices int) float64 {
		program := wire.Program{Recipe: backend.Recipe{File: "layers.pbtxt"}, Device: streams.DeviceSpec{Devices: devices}}
		before := heapBytes()
		compiled := op.Must(w.compile(t.Context(), program, nil, files, device))
		defer runtime.KeepAlive(compiled)
		return heapBytes() - before
	}
	whole := held(0, 1)
	for device := range 4 {
		if share := held(device, 4) / whole; share < 0.2 || share > 0.3 {
			t.Errorf("device %d of four holds %.2f of the weights", device, share)
		}
	}
}

func TestTheCacheDropsTheFileUnusedForLongestAndNoneInUse(t *testing.T) {
	cache := fileCache{room: 10}
	defer cache.clear()
	take := func(content string) (f *file, had bool, err error) {
		f, had, err = cache.take(wire.File{Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: int64(len(content))})
		if err == nil && !had {
			op.Must(cache.fill(f, []byte(content)))
		}
		return f, had, err
	}
	var hits string
	for _, content := range []string{"aaaa", "bbbb", "aaaa", "cccc", "aaaa", "bbbb"} {
		f, had, err := take(content)
		op.Check(err)
		if got := op.Must(fs.ReadFile(folder{"f": f}, "f")); string(got) != content {
			t.Errorf("%s came back as %s", content, got)
		}
		cache.release(f)
		hits += fmt.Sprint(had, " ")
	}
	if hits != "false false true false true false " {
		t.Errorf("the cache had them thus: %s", hits)
	}
	inUse, _, _ := take("aaaa")
	defer cache.release(inUse)
	if _, _, err := take("seven.."); !errors.Is(err, limit.ErrExceeded) {
		t.Errorf("a file that needs the room of one in use gave %v", err)
	}
}
