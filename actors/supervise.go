package actors

import (
	"errors"
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device/metrics"
)

// behaviour is what each kind of actor implements.
type behaviour interface {
	receive(message any)
	// crashed is called when receive did not return. It fails the run, and lets go of what the message brought.
	crashed(cause error)
}

// supervised turns a panic or a Goexit in an actor into the failure of its run. Proto.Actor's own supervisor
// would restart the actor and drop the message, and the run would never end.
type supervised struct {
	behaviour
	// meter, which may be nil, counts mail and time at work. An Observer would cost far more, since it hears of every task.
	meter *metrics.Lane
}

var errGoexit = errors.New("runtime.Goexit was called")

func (a *supervised) Receive(ctx actor.Context) {
	message, returned := ctx.Message(), false
	defer func() {
		if returned {
			return
		}
		if cause := recover(); cause != nil {
			a.crashed(fmt.Errorf("an actor panicked: %v", cause))
		} else {
			a.crashed(errGoexit)
		}
	}()
	if a.meter != nil && isMail(message) {
		a.meter.Depth.Add(-1)
		began := time.Now()
		a.receive(message)
		a.meter.Busy.Add(int64(time.Since(began)))
	} else {
		a.receive(message)
	}
	returned = true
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
