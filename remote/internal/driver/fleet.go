// Package driver runs programs on workers.
package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/streams"
)

const (
	// A lost worker is tried again soon. One that cannot be reached has to wait, since Proto.Actor takes two seconds to give up on it.
	pauseAfterLoss, pauseAfterRefusal = 100 * time.Millisecond, 2500 * time.Millisecond
	// stragglerWait is how long the first worker to answer waits for the others.
	stragglerWait = time.Second
	resolveEvery  = 10 * time.Second
	// batchesPerWorker is how many batches Map has in flight. A worker has two at most, and the rest wait for their turn to be yielded.
	batchesPerWorker = 4
)

// Config describes a fleet.
type Config struct {
	// Workers are HOST:PORT. Listen is too, and may leave out either.
	Workers  []string
	Listen   string
	Trust    node.Trust
	Patience time.Duration
	Log      *slog.Logger
}

// Fleet keeps a connection to each of the workers that it can reach.
type Fleet struct {
	Config
	node    *node.Node
	ctx     context.Context
	cancel  context.CancelFunc
	keeping sync.WaitGroup
	// lastID numbers teams and runs.
	lastID  atomic.Uint64
	arrival sync.Map // a function that takes a run's events, by the run's id

	// mu also guards the teams of every stage.
	mu    sync.Mutex
	posts []*post
	// changed is closed and replaced whenever a worker or a team comes, goes or has room.
	changed chan struct{}
	// emptySince is when the latest worker was lost.
	emptySince time.Time
}

// post is an address at which there should be a worker.
type post struct {
	address netip.AddrPort
	member  *member // the latest, which may be lost
	failure error   // of the latest try
	dropped bool    // no name leads to it any more
}

// Connect fails unless some worker answers.
func Connect(ctx context.Context, config Config) (_ *Fleet, err error) {
	addresses, err := resolve(ctx, config.Workers, config.Trust)
	if err != nil {
		return nil, err
	}
	listen, err := returnAddress(ctx, config.Listen, addresses)
	if err != nil {
		return nil, err
	}
	f := &Fleet{Config: config, changed: make(chan struct{})}
	if f.node, err = node.Start(node.Config{Listen: listen, Trust: config.Trust, MessageBytes: math.MaxInt64 / 4}); err != nil {
		return nil, err
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.setPosts(addresses)
	f.keeping.Go(f.followNames)
	if err := f.awaitFirst(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// awaitFirst returns when each worker has answered or failed to, or soon after the first has answered.
func (f *Fleet) awaitFirst(ctx context.Context) error {
	var enough <-chan time.Time
	for waited := false; ; {
		f.mu.Lock()
		changed, some := f.changed, len(f.live()) > 0
		settled := !slices.ContainsFunc(f.posts, func(p *post) bool { return p.member == nil && p.failure == nil })
		failures := f.failures()
		f.mu.Unlock()
		switch {
		case some && (settled || waited):
			for _, failure := range failures {
				f.Log.Warn("going on without " + failure.Error())
			}
			return nil
		case settled:
			return fmt.Errorf("no worker can be reached: %w", errors.Join(failures...))
		case some && enough == nil:
			enough = time.After(stragglerWait)
		}
		select {
		case <-changed:
		case <-enough:
			waited = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// followNames finds the workers that a name gains or loses.
func (f *Fleet) followNames() {
	for f.pause(resolveEvery) {
		if addresses, err := resolve(f.ctx, f.Workers, f.Trust); err == nil {
			f.setPosts(addresses)
		}
	}
}

func (f *Fleet) pause(d time.Duration) (open bool) {
	select {
	case <-time.After(d):
		return true
	case <-f.ctx.Done():
		return false
	}
}

func (f *Fleet) setPosts(addresses []netip.AddrPort) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.posts {
		p.dropped = !slices.Contains(addresses, p.address)
	}
	for _, address := range addresses {
		if !slices.ContainsFunc(f.posts, func(p *post) bool { return p.address == address }) {
			p := &post{address: address}
			f.posts = append(f.posts, p)
			f.keeping.Go(func() { f.keep(p) })
		}
	}
}

// keep connects to a worker, and again whenever it is lost.
func (f *Fleet) keep(p *post) {
	for again := false; ; again = true {
		m, err := f.join(p.address.String())
		f.update(p, m, err)
		pause := pauseAfterRefusal
		if err == nil {
			if again {
				f.Log.Info(fmt.Sprintf("worker %s has joined", p.address))
			}
			select {
			case <-m.port.Context().Done():
			case <-f.ctx.Done():
				return
			}
			f.Log.Warn(fmt.Sprintf("lost worker %s: %v", p.address, m.port.Err()))
			f.update(p, m, m.port.Err())
			pause = pauseAfterLoss
		}
		if !f.pause(pause) || f.forget(p) {
			return
		}
	}
}

func (f *Fleet) update(p *post, m *member, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p.member, p.failure = m, failure; m != nil && failure != nil {
		f.emptySince = time.Now()
	}
	f.announce()
}

// forget removes a post if it has been dropped.
func (f *Fleet) forget(p *post) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p.dropped {
		f.posts = slices.DeleteFunc(f.posts, func(other *post) bool { return other == p })
	}
	return p.dropped
}

// announce needs the lock, as live and failures do.
func (f *Fleet) announce() {
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *Fleet) live() (members []*member) {
	for _, p := range f.posts {
		if p.member != nil && p.failure == nil {
			members = append(members, p.member)
		}
	}
	return members
}

func (f *Fleet) failures() (failures []error) {
	for _, p := range f.posts {
		if p.failure != nil {
			failures = append(failures, fmt.Errorf("worker %s: %s", p.address, p.failure.Error()))
		}
	}
	return failures
}

// Width implements backend.Backend.
func (f *Fleet) Width() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return batchesPerWorker * max(len(f.posts), 1)
}

// Device returns a device whose programs run on the fleet. Its cores and streams default to those of the smallest worker.
func (f *Fleet) Device(spec streams.DeviceSpec) (*streams.Device, error) {
	f.mu.Lock()
	members, named := f.live(), len(f.posts)
	f.mu.Unlock()
	if spec.Devices > named {
		return nil, fmt.Errorf("%d devices need a worker each, but the addresses lead to %d", spec.Devices, named)
	}
	if spec.Cores == 0 && len(members) > 0 {
		spec.Cores = slices.MinFunc(members, func(a, b *member) int { return a.Cores - b.Cores }).Cores
		if spec.Streams == 0 && !device.Spec(spec).Timed() {
			spec.Streams = slices.MinFunc(members, func(a, b *member) int { return a.Streams - b.Streams }).Streams
		}
	}
	described, err := streams.NewDevice(spec)
	if err == nil {
		backend.Attach(described, planner{f, described})
	}
	return described, err
}

// Close takes leave of the workers. Runs that are under way fail.
func (f *Fleet) Close() {
	f.cancel()
	f.keeping.Wait()
	f.node.Close()
}
