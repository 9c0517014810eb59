package simulate

import (
	"slices"

	"github.com/gerun/gerun/actors"
)

// delivery is a message on its way, with what it carries.
type delivery struct {
	value
	message int
	live    bool
}

func (w *watcher) sent(e actors.EventRecord) {
	live := e.Tensor != nil
	e.Tensor = nil
	w.whenBegun(func() {
		if e.Event == noEvent {
			w.noteLeg(e)
			return
		}
		d := delivery{message: w.newMessage(e, w.delay(e.From, e.To)), live: live}
		if live {
			d.value = w.read(w.signals[e.Event], w.signals[e.Event].Inputs)
		}
		w.underWay[e.Event] = append(w.underWay[e.Event], d)
		w.add(e.From, action{kind: send, message: d.message, uses: d.buffers})
	})
}

func (w *watcher) waited(e actors.EventRecord) {
	w.whenBegun(func() {
		d, at := w.underWay[e.Event][0], w.waits[e.Event]
		w.underWay[e.Event] = w.underWay[e.Event][1:]
		d.value = w.bring(d.value, e.To)
		if d.live {
			for _, slot := range at.Outputs {
				w.write(at, slot, d.value)
			}
		}
		w.add(e.To, action{kind: wait, message: d.message, uses: d.buffers})
	})
}

// delay is that of a message between two streams. One that leaves its device without a transfer still crosses the link.
func (w *watcher) delay(from, to int) float64 {
	if w.deviceOf(from) != w.deviceOf(to) && !w.Plan.Streams[from].Peer {
		return w.costs.Event + w.costs.Peer.LatencySeconds
	}
	return w.costs.Event
}

// bring gives a value from another device buffers on that of a stream.
func (w *watcher) bring(v value, stream int) value {
	v.buffers = slices.Clone(v.buffers)
	for i, index := range v.buffers {
		if b := w.buffers[index]; b.device != w.deviceOf(stream) {
			v.buffers[i] = w.allocate(stream, b.bytes)[0]
		}
	}
	return v
}

// whenBegun notes a message as soon as the plan is known.
func (w *watcher) whenBegun(note func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Plan == nil {
		w.early = append(w.early, note)
	} else {
		note()
	}
}

func (w *watcher) newMessage(e actors.EventRecord, delay float64) int {
	w.messages = append(w.messages, message{e, delay})
	return len(w.messages) - 1
}
