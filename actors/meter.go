package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device/metrics"
)

// metered is an actor that counts its mail and its time at work. An Observer would cost far more, since it hears of every task.
type metered struct {
	actor.Actor
	lane *metrics.Lane
}

func (m metered) Receive(ctx actor.Context) {
	if !isMail(ctx.Message()) {
		return
	}
	m.lane.Depth.Add(-1)
	began := time.Now()
	m.Actor.Receive(ctx)
	m.lane.Busy.Add(int64(time.Since(began)))
}

// isMail leaves out Proto.Actor's notices of starting and stopping, which no actor here heeds.
func isMail(message any) bool {
	switch message.(type) {
	case actor.SystemMessage, actor.AutoReceiveMessage:
		return false
	default:
		return true
	}
}

// MessagePosted and the methods below make it the middleware of its own mailbox.
func (m metered) MessagePosted(message any) {
	if isMail(message) {
		m.lane.Depth.Add(1)
	}
}

func (metered) MailboxStarted()     {}
func (metered) MessageReceived(any) {}
func (metered) MailboxEmpty()       {}
