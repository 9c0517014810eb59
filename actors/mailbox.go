package actors

import (
	"sync"

	"github.com/asynkron/protoactor-go/actor"
)

// directMailbox has no queue: each sender waits its turn and runs the actor itself. That suits the two actors that every
// turn of a loop visits, whose work takes less time than queueing it would. Such an actor must not cause mail to itself.
type directMailbox struct {
	mu    sync.Mutex
	actor actor.MessageInvoker
}

func newDirectMailbox() actor.Mailbox { return new(directMailbox) }

func (m *directMailbox) PostUserMessage(message any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.actor.InvokeUserMessage(message)
}

func (m *directMailbox) PostSystemMessage(message any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.actor.InvokeSystemMessage(message)
}

func (m *directMailbox) RegisterHandlers(to actor.MessageInvoker, _ actor.Dispatcher) { m.actor = to }

func (*directMailbox) Start()                {}
func (*directMailbox) UserMessageCount() int { return 0 }
