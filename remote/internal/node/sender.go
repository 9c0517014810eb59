package node

import (
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/remote/internal/node/framepb"
	"github.com/gerun/gerun/remote/internal/wire"
)

// Sender is the way from one port to another. It never blocks, and Proto.Actor's queue has no bound, so its users must keep one.
type Sender struct {
	node    *Node
	to      wire.Address
	channel string

	mu     sync.Mutex
	frames uint64
}

// To is the port that it sends to.
func (s *Sender) To() wire.Address { return s.to }

// Send fails only for a message that cannot be encoded. It keeps no reference to the message's tensors.
func (s *Sender) Send(m *wire.Message) error {
	encoded, err := wire.Encode(m)
	if err == nil {
		s.SendEncoded(encoded)
	}
	return err
}

// SendEncoded is Send for a message that is encoded already.
func (s *Sender) SendEncoded(encoded wire.Encoded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := actor.NewPID(s.to.Node, s.to.Actor)
	for i, piece := range encoded {
		s.node.system.Root.Send(to, &framepb.Frame{Channel: s.channel, Sequence: s.frames, Data: piece, More: i < len(encoded)-1})
		s.frames++
	}
}
