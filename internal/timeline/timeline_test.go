package timeline

import (
	"testing"

	"github.com/gerun/gerun/actors"
)

func TestAFullTimelineOnlyCounts(t *testing.T) {
	var r Recorder
	task := actors.TaskRecord{}
	for range MostEntries + 1 {
		r.task(task)
	}
	r.sent(actors.EventRecord{})
	r.received(actors.EventRecord{})
	if got := r.Timeline(); len(got.Spans) != MostEntries || len(got.Arrows) != 0 || got.Dropped != 2 {
		t.Errorf("%d spans and %d arrows, with %d dropped", len(got.Spans), len(got.Arrows), got.Dropped)
	}
}
