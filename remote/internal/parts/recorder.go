package parts

import (
	"sync"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/timeline"
	"github.com/gerun/gerun/remote/internal/wire"
)

// Epoch is the zero of this process's clock.
var Epoch = time.Now()

// Recorder keeps what an observer is told of one part of one run, for the driver to tell its own. The zero value is ready.
type Recorder struct {
	mu      sync.Mutex
	Records []wire.Record
}

// Observer returns the observer that fills Records.
func (r *Recorder) Observer() actors.Observer {
	event := func(call wire.Call) func(actors.EventRecord) {
		return func(e actors.EventRecord) {
			r.add(wire.Record{Call: call, Lane: e.From, To: e.To, Name: e.Name, Start: e.At.Sub(Epoch), Event: e.Event})
		}
	}
	task := func(t actors.TaskRecord) {
		r.add(wire.Record{
			Call: wire.Task, Lane: t.Lane, Kind: string(t.Kind), Name: t.Node.Name, Op: t.Node.Op,
			Start: t.Start.Sub(Epoch), End: t.End.Sub(Epoch), FLOPs: t.FLOPs, Traffic: t.Traffic, Copied: t.Copied,
		})
	}
	return actors.Observer{Task: task, Sent: event(wire.Sent), Received: event(wire.Received), Waited: event(wire.Waited)}
}

func (r *Recorder) add(record wire.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.Records) < timeline.MostEntries {
		r.Records = append(r.Records, record)
	}
}
