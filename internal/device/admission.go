package device

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrBusy is the error for a run that the device turned away. Such a run has had no effect.
var ErrBusy = errors.New("the device is busy")

// Claim is what a run asks of the device.
type Claim struct {
	// Alone keeps all other runs off the device, so that this one has all its memory.
	Alone bool
	// Again is for a run that has had a turn already. It goes to the front of the queue, even of a full one.
	Again bool
	// Closed ends the wait.
	Closed <-chan struct{}
}

// Turn is a run's leave to use the device.
type Turn struct {
	number  uint64
	crowded bool // others were under way when it began
}

// admission is the runs under way, and those that wait in order of arrival. The device's lock guards it.
type admission struct {
	running int
	alone   bool
	turns   uint64
	queue   list.List // of *waiter
}

type waiter struct {
	alone    bool
	admitted chan Turn
}

// BeginRun waits until the device has room for a run of an attached program.
func (d *Device) BeginRun(ctx context.Context, claim Claim) (Turn, error) {
	d.mu.Lock()
	switch waiting := d.queue.Len(); {
	case (waiting == 0 || claim.Again) && d.hasRoom(claim.Alone):
		defer d.mu.Unlock()
		return d.admit(claim.Alone), nil
	case waiting >= d.spec.QueuedRuns && !claim.Again:
		defer d.mu.Unlock()
		return Turn{}, fmt.Errorf("%w: its queue is full, with %d runs under way and %d waiting", ErrBusy, d.running, waiting)
	}
	w := &waiter{alone: claim.Alone, admitted: make(chan Turn, 1)}
	place := d.queue.PushBack(w)
	if claim.Again {
		d.queue.MoveToFront(place)
	}
	d.mu.Unlock()

	turn, err := d.await(ctx, w, claim.Closed)
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.queue.Remove(place)
		if len(w.admitted) > 0 { // just as it gave up
			d.leave()
		}
		d.admitWaiting()
	}
	return turn, err
}

func (d *Device) await(ctx context.Context, w *waiter, closed <-chan struct{}) (Turn, error) {
	patience := seconds(d.spec.StallSeconds)
	for left := patience; left > 0; left = patience - d.sinceLastRun() {
		select {
		case turn := <-w.admitted:
			return turn, nil
		case <-ctx.Done():
			return Turn{}, ctx.Err()
		case <-closed:
			return Turn{}, ErrClosed
		case <-time.After(left):
		}
	}
	return Turn{}, fmt.Errorf("%w: none of its runs has ended in %s", ErrBusy, patience)
}

func (d *Device) sinceLastRun() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Since(d.lastRun)
}

// EndRun undoes BeginRun, and reports whether the run shared the device at any time.
func (d *Device) EndRun(turn Turn) (shared bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	shared = turn.crowded || turn.number != d.turns
	d.lastRun = time.Now()
	d.leave()
	d.admitWaiting()
	return shared
}

// Runs counts the runs under way, and those in the queue.
func (d *Device) Runs() (running, queued int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.running, d.queue.Len()
}

func (d *Device) hasRoom(alone bool) bool {
	return d.running == 0 || !alone && !d.alone && d.running < d.spec.ConcurrentRuns
}

func (d *Device) admit(alone bool) Turn {
	d.running, d.turns, d.alone = d.running+1, d.turns+1, alone
	d.cores.runs.Add(1)
	d.armShrink()
	return Turn{number: d.turns, crowded: d.running > 1}
}

func (d *Device) leave() {
	d.running--
	d.cores.runs.Add(-1)
}

func (d *Device) admitWaiting() {
	for first := d.queue.Front(); first != nil && d.hasRoom(first.Value.(*waiter).alone); first = d.queue.Front() {
		w := d.queue.Remove(first).(*waiter)
		w.admitted <- d.admit(w.alone)
	}
}
