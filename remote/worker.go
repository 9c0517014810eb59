package remote

import (
	"context"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/remote/internal/worker"
	"github.com/gerun/gerun/streams"
)

// Worker runs what its drivers send it. It reads and writes no file for them.
type Worker struct{ worker *worker.Worker }

// Listen starts a worker at [HOST]:PORT, which must be closed. Without a host it is on loopback, and port 0 is any free one.
func Listen(ctx context.Context, address string, options ...Option) (*Worker, error) {
	s := newSettings(options)
	addresses, err := node.Resolve(ctx, address)
	if err == nil && s.device == nil {
		s.device, err = streams.NewDevice(streams.DeviceSpec{})
	}
	if err != nil {
		return nil, err
	}
	started, err := worker.Start(worker.Config{
		Listen: addresses[0], Trust: s.trust, Device: s.device, Limits: limit.Limits(s.limits).OrDefault(), CacheBytes: s.cacheBytes, Log: s.log,
	})
	if err != nil {
		return nil, err
	}
	return &Worker{started}, nil
}

// Address is where the worker listens.
func (w *Worker) Address() string { return w.worker.Address() }

// Close cancels the worker's runs. Their drivers run them again elsewhere.
func (w *Worker) Close() { w.worker.Close() }
