package gerun

import (
	"fmt"
	"io"
	"sync"

	"github.com/gerun/gerun/internal/timeline"
)

// Trace writes the timeline of one run to w as it ends, in Chrome's trace format, which Perfetto opens.
// An option that is given to several runs, as by Steps, traces the first. Only the first 200,000 tasks and messages are kept.
func Trace(w io.Writer) RunOption {
	var first sync.Once
	begin := func(s *runSettings) {
		recorder := new(timeline.Recorder)
		s.observer = s.observer.And(recorder.Observer())
		s.finish = append(s.finish, func() error {
			if err := recorder.Timeline().WriteChrome(w); err != nil {
				return fmt.Errorf("writing the trace: %w", err)
			}
			return nil
		})
	}
	return func(s *runSettings) { s.begin = append(s.begin, func() { first.Do(func() { begin(s) }) }) }
}
