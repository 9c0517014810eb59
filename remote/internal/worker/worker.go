// Package worker runs parts of plans for drivers.
package worker

import (
	"log/slog"
	"net/netip"
	"sync"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
)

// Config describes a worker.
type Config struct {
	Listen     netip.AddrPort
	Trust      node.Trust
	Device     *streams.Device
	Limits     limit.Limits
	CacheBytes int64
	Log        *slog.Logger
}

// Worker serves any number of drivers, which share its device and its caches.
type Worker struct {
	Config
	node     *node.Node
	files    fileCache
	programs programCache

	mu      sync.Mutex
	closed  bool
	working sync.WaitGroup
}

// Start returns a worker that is listening.
func Start(config Config) (_ *Worker, err error) {
	w := &Worker{Config: config, files: fileCache{room: config.CacheBytes}}
	w.node, err = node.Start(node.Config{Listen: config.Listen, Trust: config.Trust, MessageBytes: w.messageBytes(), Accept: w.accept})
	return w, err
}

// messageBytes lets a message hold the largest tensor.
func (w *Worker) messageBytes() int64 { return min(w.Limits.TensorBytes, 1<<50) + wire.HeaderBytes }

// Address is where the worker listens.
func (w *Worker) Address() string { return w.node.Address() }

// start runs work on a goroutine that Close waits for.
func (w *Worker) start(work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		go work()
	} else {
		w.working.Go(work)
	}
}

// Close cancels what the worker is doing, and empties its caches.
func (w *Worker) Close() {
	w.mu.Lock()
	again := w.closed
	w.closed = true
	w.mu.Unlock()
	if !again {
		w.node.Close()
		w.working.Wait()
		w.files.clear()
	}
}
