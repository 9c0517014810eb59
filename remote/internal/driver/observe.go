package driver

import (
	"fmt"
	"sync"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
)

// observation is what a stage needs to tell observers of its runs.
type observation struct {
	// mu keeps the calls for one run together.
	mu    sync.Mutex
	lanes []string
	nodes map[[2]string]*streams.Node // by name and op
}

func watches(o actors.Observer) bool {
	return o.Task != nil || o.Sent != nil || o.Received != nil || o.Waited != nil
}

// timed is a record, and the zero of the clock that its times are on.
type timed struct {
	wire.Record
	epoch time.Time
}

// report tells the run's observer what every process has recorded, on this process's clock.
func (r *run) report() (err error) {
	if !watches(r.Observer) {
		return nil
	}
	var records []timed
	add := func(from []wire.Record, epoch time.Time) {
		for _, record := range from {
			records = append(records, timed{record, epoch})
		}
	}
	add(r.records.Records, parts.Epoch)
	for device, answer := range r.answers {
		if answer != nil {
			add(answer.Records, r.team.members[device].epoch)
		}
	}
	r.watch.mu.Lock()
	defer r.watch.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the observer panicked: %v", cause)
		}
	}()
	r.replay(records, r.Observer)
	return nil
}

// replay leaves the receiving of messages until last, so that it follows the sending whatever the clocks say.
func (s *stage) replay(records []timed, to actors.Observer) {
	if s.watch.lanes == nil {
		s.watch.describe(s.outline, s.plan.LaneNames())
	}
	sent := map[[2]int][]time.Time{} // by the two lanes
	var received []actors.EventRecord
	for _, r := range records {
		if min(r.Lane, r.To) < 0 || max(r.Lane, r.To) >= len(s.watch.lanes) {
			continue
		}
		start := r.epoch.Add(r.Start)
		switch event := (actors.EventRecord{From: r.Lane, To: r.To, Name: r.Name, At: start, Event: r.Event}); r.Call {
		case wire.Task:
			call(to.Task, actors.TaskRecord{
				Plan: s.outline, Lanes: s.watch.lanes, Lane: r.Lane, Kind: streams.TaskKind(r.Kind), Node: s.watch.node(r.Name, r.Op),
				Start: start, End: r.epoch.Add(r.End), FLOPs: r.FLOPs, Traffic: r.Traffic, Copied: r.Copied,
			})
		case wire.Sent:
			sent[[2]int{r.Lane, r.To}] = append(sent[[2]int{r.Lane, r.To}], start)
			call(to.Sent, event)
		case wire.Received:
			received = append(received, event)
		case wire.Waited:
			call(to.Waited, event)
		}
	}
	for _, event := range received {
		route := [2]int{event.From, event.To}
		if len(sent[route]) == 0 { // its sender was lost or cancelled
			continue
		}
		if event.At.Before(sent[route][0]) {
			event.At = sent[route][0]
		}
		sent[route] = sent[route][1:]
		call(to.Received, event)
	}
}

func call[Record any](observe func(Record), record Record) {
	if observe != nil {
		observe(record)
	}
}

func (o *observation) describe(outline *streams.Plan, lanes []string) {
	o.lanes, o.nodes = lanes, map[[2]string]*streams.Node{}
	for _, stream := range outline.Streams {
		for _, task := range stream.Tasks {
			if task.Node != nil {
				o.nodes[[2]string{task.Node.Name, task.Node.Op}] = task.Node
			}
		}
	}
}

// node makes one up for a transfer over the host link, which no plan has.
func (o *observation) node(name, op string) *streams.Node {
	key := [2]string{name, op}
	if o.nodes[key] == nil {
		o.nodes[key] = &streams.Node{Name: name, Op: op, Origins: []graph.Origin{{Name: name, Op: op}}}
	}
	return o.nodes[key]
}
