package simulate

import (
	"slices"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/streams"
)

// crossHostLink notes a transfer between the host and the device, which no plan has a task for.
func (w *watcher) crossHostLink(a action, r actors.TaskRecord) {
	a.kind, a.bytes = hostTransfer, float64(r.Copied)
	switch {
	case r.Lane < len(w.Plan.Streams): // an element that the step is waiting for
		w.add(r.Lane, a)
	case r.Node.Name == "feeds":
		w.feeds = append(w.feeds, a)
	case r.Node.Name == "results":
		w.results = append(w.results, a)
	default:
		w.ahead = append(w.ahead, a)
	}
}

// finish writes the host's scripts: the streams start once the feeds have come, and the results leave once all have ended.
func (w *watcher) finish() *Step {
	host := len(w.Plan.Streams)
	follow := func(first, then int) {
		m := w.newMessage(actors.EventRecord{}, 0)
		w.scripts[first] = append(w.scripts[first], action{kind: send, message: m})
		w.scripts[then] = append(w.scripts[then], action{kind: wait, message: m})
	}
	w.scripts[host+sendFeeds] = w.feeds
	for i, stream := range w.Plan.Streams {
		own := w.scripts[i]
		w.scripts[i] = nil
		follow(host+sendFeeds, i)
		w.scripts[i] = append(w.scripts[i], own...)
		follow(i, host+takeResults)
		if stream.Kind == streams.FetchStream {
			follow(i, host+fetchAhead)
		}
	}
	w.scripts[host+fetchAhead] = append(w.scripts[host+fetchAhead], w.ahead...)
	follow(host+fetchAhead, host+takeResults)
	if w.deliver.Task != nil { // the outputs are held until here
		last := w.scripts[host+takeResults]
		last[len(last)-1].uses = w.read(w.deliver, w.deliver.Inputs).buffers
	}
	w.scripts[host+takeResults] = append(w.scripts[host+takeResults], w.results...)

	for _, a := range slices.Concat(w.feeds, w.results) {
		w.edgeSeconds += w.costs.Host.Seconds(a.bytes)
	}
	w.CriticalPath += w.edgeSeconds
	for _, script := range w.scripts {
		for _, a := range script {
			if a.kind == hostTransfer {
				w.hostSeconds += w.costs.Host.Seconds(a.bytes)
			}
		}
	}
	step := w.Step // without the watcher's own memory
	return &step
}
