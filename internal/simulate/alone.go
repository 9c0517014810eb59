package simulate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/device"
)

// Alone plays the step on an idle device, and tells the observer of its tasks and messages, with times that count
// from the Unix epoch. It also returns the most bytes that each device held at once.
func (s *Step) Alone(ctx context.Context, spec device.Spec, observer actors.Observer) (Outcome, []int64, error) {
	lives := make([]life, len(s.buffers))
	p, ended := newPlayer(spec, []*Step{s}, 1), 0
	p.trace = func(script int, a *action, start, end float64) {
		s.report(observer, script, a, start, end)
		ended++
		if a.kind == wait {
			start = end
		}
		for _, b := range a.uses {
			if lives[b].last.order == 0 {
				lives[b].first = moment{start, 2 * ended}
			}
			lives[b].last = moment{end, 2*ended + 1}
		}
	}
	outcome, err := p.play(ctx)
	return outcome, s.peaks(spec.Devices, lives), err
}

func (s *Step) report(to actors.Observer, script int, a *action, start, end float64) {
	switch {
	case a.kind == send && s.messages[a.message].Name != "":
		m := s.messages[a.message]
		reportMessage(to, m.EventRecord, start, start+m.delay)
	case a.kind != send && a.kind != wait && to.Task != nil:
		r := actors.TaskRecord{Plan: s.Plan, Lanes: s.laneNames, Lane: a.lane, Kind: a.task, Node: a.node, Start: instant(start), End: instant(end)}
		switch a.kind {
		case kernel:
			r.FLOPs, r.Traffic = a.flops, a.bytes
		case localCopy:
			r.Traffic, r.Copied = a.bytes, int64(a.bytes/2)
		default:
			r.Copied = int64(a.bytes)
		}
		to.Task(r)
	}
	if a.kind == merge && a.lane != script {
		reportMessage(to, actors.EventRecord{From: script, To: a.lane, Name: a.node.Name, Event: noEvent}, start, start)
		reportMessage(to, actors.EventRecord{From: a.lane, To: script, Name: a.node.Name, Event: noEvent}, end, end)
	}
}

func reportMessage(to actors.Observer, e actors.EventRecord, sent, received float64) {
	if to.Sent != nil {
		e.At = instant(sent)
		to.Sent(e)
	}
	if to.Received != nil {
		e.At = instant(received)
		to.Received(e)
	}
}

func instant(seconds float64) time.Time {
	return time.Unix(0, int64(math.Round(min(seconds, mostSeconds)*1e9)))
}

// life is from the start of the action that makes a buffer to the end of the last that uses it.
type life struct{ first, last moment }

// moment is a time, and a place among the things that happen at that time.
type moment struct {
	seconds float64
	order   int
}

func (s *Step) peaks(devices int, lives []life) []int64 {
	type change struct {
		moment
		buffer
	}
	var changes []change
	for i, b := range s.buffers {
		changes = append(changes, change{lives[i].first, b}, change{lives[i].last, buffer{b.device, -b.bytes}})
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.seconds, b.seconds), cmp.Compare(a.order, b.order))
	})
	held, peaks := make([]int64, devices), make([]int64, devices)
	for _, c := range changes {
		held[c.device] += c.bytes
		peaks[c.device] = max(peaks[c.device], held[c.device])
	}
	return peaks
}
