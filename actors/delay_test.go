package actors

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// DelayMessages makes each message late by a random time, as a network would. Only the order from one sender
// to one receiver is kept. The function that it returns waits for the messages under way.
func (e *Executor) DelayMessages(seed uint64) (wait func()) {
	type route struct {
		from int
		to   *actor.PID
	}
	var (
		mu       sync.Mutex
		underWay sync.WaitGroup
		random   = rand.New(rand.NewPCG(seed, 0))
		latest   = map[route]chan struct{}{}
	)
	e.courier = func(to *actor.PID, message any) {
		mu.Lock()
		defer mu.Unlock()
		r, delivered := route{e.senderOf(message), to}, make(chan struct{})
		previous, delay := latest[r], random.IntN(16)
		latest[r] = delivered
		underWay.Go(func() {
			defer close(delivered)
			if _, inLoop := message.(*activation); delay > 12 && !inLoop {
				time.Sleep(time.Duration(delay-12) * 100 * time.Microsecond)
			}
			for range delay {
				runtime.Gosched()
			}
			if previous != nil {
				<-previous
			}
			e.system.Root.Send(to, message)
		})
	}
	return underWay.Wait
}

func (e *Executor) senderOf(message any) int {
	const host, itself, itsFetchStream = -1, -2, -3
	switch m := message.(type) {
	case *event:
		return e.plan.Events[m.Index].From
	case *activation:
		return m.From
	case *resume, *crossed:
		return itself
	case *endOfData:
		return itsFetchStream
	default:
		return host
	}
}
