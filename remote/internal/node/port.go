package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/remote/internal/wire"
)

// firstPatience is how long a spawned port waits for its driver's first message.
const firstPatience = 10 * time.Second

// Port is an actor that has one partner in another process, and may hear from others too. Proto.Actor delivers a message at most
// once. So a port closes as soon as one to it or from it may have been lost, or its partner has been silent for too long.
type Port struct {
	node    *Node
	ctx     context.Context
	cancel  context.CancelCauseFunc
	self    atomic.Pointer[actor.PID]
	receive func(*wire.Message)
	dialled map[string]bool // guarded by the node's lock

	mu      sync.Mutex
	senders map[wire.Address]*Sender
	partner *Sender
	// patience is how long the partner may be silent, and heard when it last was not.
	patience time.Duration
	heard    time.Time
	busy     bool

	// Only the actor uses these.
	channels map[string]*channel
	held     int64
}

// portProps has a port run on the goroutine that reads its connection, which then reads no faster than the port.
func portProps(produce func() *Port) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return portActor{produce()} }, actor.WithDispatcher(actor.NewSynchronizedDispatcher(1<<30)))
}

func (n *Node) newPort(patience time.Duration) *Port {
	p := &Port{
		node: n, dialled: map[string]bool{}, senders: map[wire.Address]*Sender{}, channels: map[string]*channel{},
		patience: patience, heard: time.Now(),
	}
	p.ctx, p.cancel = context.WithCancelCause(n.ctx)
	return p
}

func (n *Node) acceptPort() *Port {
	p := n.newPort(firstPatience)
	p.receive = n.Accept(p)
	return p
}

// Address is where others reach the port, if they reach its node at the node's own address.
func (p *Port) Address() wire.Address {
	return wire.Address{Node: p.node.Address(), Actor: p.self.Load().Id}
}

// Context ends when the port has closed.
func (p *Port) Context() context.Context { return p.ctx }

// Err is why the port has closed, or nil.
func (p *Port) Err() error { return context.Cause(p.ctx) }

// Close tells the partner why, if it can. Only the first cause counts.
func (p *Port) Close(cause error) { p.cancel(cause) }

// Pair gives the port its partner.
func (p *Port) Pair(partner wire.Address, patience time.Duration) error {
	if err := p.watch(partner); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.partner != nil {
		return errors.New("the port has a partner already")
	}
	p.partner, p.patience, p.heard = &Sender{node: p.node, to: partner}, patience, time.Now()
	return nil
}

// Partner is nil before Pair.
func (p *Port) Partner() *Sender {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.partner
}

// Dial returns a way to send to a port other than the partner.
func (p *Port) Dial(to wire.Address) (*Sender, error) {
	if err := p.watch(to); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.senders[to] == nil {
		p.senders[to] = &Sender{node: p.node, to: to, channel: p.self.Load().Id}
	}
	return p.senders[to], nil
}

// watch has the port closed when the connection to an actor's node ends, or cannot be made.
func (p *Port) watch(other wire.Address) error {
	if err := p.node.mayDial(other.Node); err != nil {
		return err
	}
	p.node.mu.Lock()
	p.dialled[other.Node] = true
	p.node.mu.Unlock()
	p.node.system.Root.Send(p.self.Load(), watchRequest{actor.NewPID(other.Node, other.Actor)})
	return nil
}

type watchRequest struct{ other *actor.PID }

// live sends heartbeats and listens for them, and tidies up once the port has closed.
func (p *Port) live() {
	const beatsInPatience, longestPause = 5, 200 * time.Millisecond
	for p.Err() == nil {
		p.mu.Lock()
		partner, patience, silent := p.partner, p.patience, !p.busy && time.Since(p.heard) > p.patience
		p.mu.Unlock()
		if silent {
			p.Close(fmt.Errorf("it has been silent for %s", patience))
		} else if partner != nil {
			partner.SendEncoded(wire.Encoded{nil})
		}
		select {
		case <-p.ctx.Done():
		case <-time.After(min(patience/beatsInPatience, longestPause)):
		}
	}
	p.leave()
}

// leave says why to a partner that may still be listening.
func (p *Port) leave() {
	const farewellTime = time.Second
	n := p.node
	if partner := p.Partner(); partner != nil && n.ctx.Err() == nil && !errors.As(p.Err(), new(gone)) {
		_ = partner.Send(&wire.Message{Failure: &wire.Failure{Text: p.Err().Error()}}) // which has no tensor to fail at
	}
	n.system.Root.Stop(p.self.Load())
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.ports, p)
	for address := range p.dialled {
		time.AfterFunc(farewellTime, func() { n.hangUp(address) })
	}
}
