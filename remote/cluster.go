package remote

import (
	"context"
	"fmt"

	"github.com/gerun/gerun/remote/internal/driver"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
)

// Cluster is a driver's connections to its workers. It finds those that are lost again, and those that a name gains.
type Cluster struct{ fleet *driver.Fleet }

// Connect reaches the workers at some HOST:PORT addresses, each of which may resolve to many. It fails unless one answers.
// The cluster must be closed.
func Connect(ctx context.Context, workers []string, options ...Option) (*Cluster, error) {
	s := newSettings(options)
	if s.patience < wire.LeastPatience {
		return nil, fmt.Errorf("the patience must be at least %s", wire.LeastPatience)
	}
	fleet, err := driver.Connect(ctx, driver.Config{Workers: workers, Listen: s.replies, Trust: s.trust, Patience: s.patience, Log: s.log})
	if err != nil {
		return nil, err
	}
	return &Cluster{fleet}, nil
}

// Device returns a device for gerun.On, whose programs run their steps on the workers. Init nodes and datasets run in this process.
// The description guides the planner, and its host link slows each worker. Cores and memory are bounded by each worker's own.
//
// A step whose worker is lost runs again on another, unless it has state; its error then matches [ErrLost].
// An observer hears of a step once that is over, and is shown no tensors.
func (c *Cluster) Device(spec streams.DeviceSpec) (*streams.Device, error) {
	return c.fleet.Device(spec)
}

// Close ends the connections. The runs of the programs on its devices then fail with gerun.ErrClosed.
func (c *Cluster) Close() { c.fleet.Close() }
