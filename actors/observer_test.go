package actors_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

// sightings is all that an observer was told.
type sightings struct {
	sync.Mutex
	tasks          []actors.TaskRecord
	sent, received [][2]int
}

func (s *sightings) observer() actors.Observer {
	into := func(list *[][2]int) func(actors.EventRecord) {
		return func(e actors.EventRecord) {
			s.Lock()
			defer s.Unlock()
			*list = append(*list, [2]int{e.From, e.To})
		}
	}
	return actors.Observer{Sent: into(&s.sent), Received: into(&s.received), Task: func(r actors.TaskRecord) {
		s.Lock()
		defer s.Unlock()
		s.tasks = append(s.tasks, r)
	}}
}

func (r *rig) watch(request actors.Request) *sightings {
	r.t.Helper()
	var first, second sightings
	request.State, request.Observer = &r.state, first.observer().And(actors.Observer{}).And(second.observer())
	if _, err := r.Run(r.t.Context(), request); err != nil {
		r.t.Fatal(err)
	}
	if len(first.tasks) != len(second.tasks) || len(first.sent) != len(second.received) {
		r.t.Errorf("one observer saw %d tasks and %d messages leave, the other %d and %d arrive",
			len(first.tasks), len(first.sent), len(second.tasks), len(second.received))
	}
	return &first
}

func TestAMergeIsSeenOnTheLanesOfTheCopyEngineAndTheMerger(t *testing.T) {
	const stream, copier, merger = 0, 1, 2
	seen := newRig(t, 1, only("y"), branches(doing(func() {}))...).watch(feed(3))
	if want := [][2]int{{stream, copier}, {copier, merger}, {merger, stream}}; !slices.Equal(seen.received, want) {
		t.Errorf("messages went %v, want %v", seen.received, want)
	}
	for _, want := range []actors.TaskRecord{{Lane: copier, Copied: 8}, {Lane: merger}, {Lane: stream, FLOPs: 1e9}} {
		if !slices.ContainsFunc(seen.tasks, func(r actors.TaskRecord) bool {
			return r.Lane == want.Lane && r.Copied == want.Copied && r.FLOPs == want.FLOPs
		}) {
			t.Errorf("no task like %+v among %+v", want, seen.tasks)
		}
	}
}

func TestEveryStreamOfAnIteratorReports(t *testing.T) {
	r := newRig(t, 2, only("y"), append(reader("next", "it"), gt.N("y", negate, "next"))...)
	r.restart("it", 3, unwatched)
	lanes := map[int]bool{}
	for _, task := range r.watch(feed(0)).tasks {
		lanes[task.Lane] = true
	}
	if len(lanes) != 4 {
		t.Errorf("the lanes %v reported, want those that fetch, copy, gate and compute", lanes)
	}
}

func TestCostsComeFromRealShapes(t *testing.T) {
	r := newRig(t, 1, only("y"), gt.N("x", graph.Input{Name: "x"}), gt.N("y", negate, "x"))
	seen := r.watch(actors.Request{Feeds: map[string]*tensor.Tensor{"x": tensor.Vector[int64](1, 2, 3)}})
	if last := seen.tasks[len(seen.tasks)-1]; last.FLOPs != 3 {
		t.Errorf("%s cost %v, want 3", last.Node.Name, last.FLOPs)
	}
}
