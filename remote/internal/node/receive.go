package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/remote/internal/node/framepb"
	"github.com/gerun/gerun/remote/internal/wire"
)

// channel is what has come from one sender.
type channel struct {
	frames uint64
	pieces wire.Encoded
}

// portActor keeps Receive out of a port's methods.
type portActor struct{ *Port }

func (a portActor) Receive(ctx actor.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			a.Close(fmt.Errorf("a message caused a panic: %v", cause))
		}
	}()
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.self.Store(ctx.Self())
		a.node.mu.Lock()
		a.node.ports[a.Port] = true
		a.node.mu.Unlock()
		go a.live()
	case watchRequest:
		ctx.Watch(m.other)
	case *actor.Terminated:
		err := fmt.Errorf("the connection to %s has ended", m.Who.Address)
		if partner := a.Partner(); partner != nil && partner.to.Node == m.Who.Address {
			err = gone{err}
		}
		a.Close(err)
	case *framepb.Frame:
		if a.Err() != nil {
			return
		}
		a.note(m, true)
		defer a.note(m, false)
		if err := a.assemble(m); err != nil {
			a.Close(err)
		}
	}
}

// note keeps the time that the port takes over a frame from counting as the partner's silence.
func (p *Port) note(frame *framepb.Frame, busy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.busy = busy; frame.Channel == "" && p.partner != nil {
		p.heard = time.Now()
	}
}

func (p *Port) assemble(frame *framepb.Frame) error {
	const overhead = 64 // of a frame or a channel, so that empty ones count too
	c := p.channels[frame.Channel]
	if c == nil {
		c = new(channel)
		p.channels[frame.Channel], p.held = c, p.held+int64(len(frame.Channel))+overhead
	}
	if frame.Sequence != c.frames {
		return errors.New("a message has been lost")
	}
	c.frames++
	if len(frame.Data) > 0 {
		c.pieces, p.held = append(c.pieces, frame.Data), p.held+int64(len(frame.Data))+overhead
	}
	if p.held > 2*p.node.MessageBytes { // which leaves room for those of several senders
		return fmt.Errorf("a message has more than %d bytes", p.node.MessageBytes)
	}
	if frame.More || len(c.pieces) == 0 {
		return nil
	}
	whole := c.pieces
	c.pieces, p.held = nil, p.held-whole.Size()-overhead*int64(len(whole))
	message, err := wire.Decode(whole)
	if err != nil {
		return err
	}
	if message.ID == 0 && message.Failure != nil {
		return gone{errors.New("it has left: " + message.Failure.Text)}
	}
	p.receive(message)
	return nil
}

// gone is a cause for closing that the partner can no longer be told.
type gone struct{ error }
