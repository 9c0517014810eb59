// Package simulate times real runs on a described device, in virtual time. A Recorder notes what each stream did, in the
// stream's own order, and Play replays that against the device's costs. Neither reads a clock, so the figures are the
// same on every host, however the actors interleaved.
package simulate

import (
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/streams"
)

// Step is all that one run did.
type Step struct {
	Plan *streams.Plan
	// CriticalPath is the seconds of the longest chain of dependent tasks, if each had the device to itself.
	CriticalPath float64
	// FLOPs and Traffic are the sums over its kernels.
	FLOPs, Traffic float64

	laneNames []string
	// scripts go by stream, and then come the host's.
	scripts  [][]action
	messages []message
	buffers  []buffer
	// kernels are in an order in which each comes after its sources.
	kernels []work
	// hostSeconds is the time of all its transfers over the host link, and edgeSeconds that of the feeds and the results.
	hostSeconds, edgeSeconds float64
}

// The host has a script for each thing that it does beside the streams. These count from the last stream.
const (
	sendFeeds = iota
	fetchAhead
	takeResults
	hostScripts
)

// action is one thing in a script that takes time, or orders scripts.
type action struct {
	kind actionKind
	// lane is where an observer sees it, which for a merge is not its stream.
	lane int
	task streams.TaskKind
	node *streams.Node
	// bytes is the traffic of a kernel, or the size of a transfer.
	flops, bytes float64
	// message is the one to send or to wait for.
	message int
	// uses are the buffers that must exist while it lasts.
	uses []int
}

type actionKind uint8

const (
	// kernel takes a launch, and then units and bandwidth.
	kernel actionKind = iota
	// localCopy takes bandwidth alone.
	localCopy
	// merge takes a launch alone.
	merge
	hostTransfer
	peerTransfer
	send
	wait
)

// message goes from one script to another.
type message struct {
	// EventRecord has no name for the host's messages, which start and end a step, and which no observer sees.
	actors.EventRecord
	delay float64
}

// noEvent marks a message that is not one of the plan's events.
const noEvent = -1

// buffer is memory on one device.
type buffer struct {
	device int
	bytes  int64
}

func (s *Step) deviceOf(stream int) int { return s.Plan.Streams[stream].Device }

func (s *Step) actions() (count int) {
	for _, script := range s.scripts {
		count += len(script)
	}
	return count
}
