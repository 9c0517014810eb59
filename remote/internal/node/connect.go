package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/gerun/gerun/remote/internal/wire"
)

// Connect spawns a port on the node at an address, and returns a port here whose partner that is.
// Receive is called with one message at a time.
func (n *Node) Connect(ctx context.Context, address string, patience time.Duration, receive func(*wire.Message)) (*Port, error) {
	wait := max(patience, firstPatience/2)
	p, name := n.newPort(2*wait), rand.Text()
	p.receive = receive
	if _, err := n.system.Root.SpawnNamed(portProps(func() *Port { return p }), localPrefix+name); err != nil {
		return nil, err
	}
	err := p.watch(wire.Address{Node: address, Actor: activatorID})
	if err == nil {
		err = p.spawn(ctx, address, name, wait)
	}
	if err == nil {
		err = p.Pair(wire.Address{Node: address, Actor: spawnedPrefix + name}, patience)
	}
	if err != nil {
		p.Close(err)
		return nil, err
	}
	return p, nil
}

// spawn asks again and again, since a node drops its answers for two seconds after it has failed to reach an earlier
// process at this address. To be told that the name is taken is an answer too.
func (p *Port) spawn(ctx context.Context, address, name string, wait time.Duration) error {
	const askEvery = 500 * time.Millisecond
	answered, deadline := make(chan struct{}, 1), time.Now().Add(wait)
	for time.Now().Before(deadline) {
		go func() {
			if _, err := p.node.remote.SpawnNamed(address, name, portKind, max(time.Until(deadline), askEvery)); err == nil {
				select {
				case answered <- struct{}{}:
				default:
				}
			}
		}()
		select {
		case <-answered:
			return nil
		case <-time.After(askEvery):
		case <-ctx.Done():
			return ctx.Err()
		case <-p.ctx.Done():
			return p.Err()
		}
	}
	return fmt.Errorf("it did not answer within %s: it must be running, and able to reach this process at %s", wait, p.node.Address())
}
