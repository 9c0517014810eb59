package timeline

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// chromeEvent is an entry of Chrome's Trace Event Format. Times are in microseconds.
type chromeEvent struct {
	Name     string     `json:"name"`
	Category string     `json:"cat,omitempty"`
	Phase    string     `json:"ph"`
	Time     float64    `json:"ts"`
	Duration *float64   `json:"dur,omitempty"`
	Process  int        `json:"pid"`
	Thread   int        `json:"tid"`
	Flow     int        `json:"id,omitempty"`
	Binding  string     `json:"bp,omitempty"`
	Args     chromeArgs `json:"args,omitzero"`
}

type chromeArgs struct {
	Name   string  `json:"name,omitempty"`
	Op     string  `json:"op,omitempty"`
	Kernel string  `json:"kernel,omitempty"`
	FLOPs  float64 `json:"flops,omitempty"`
	Copied int64   `json:"bytes_copied,omitempty"`
}

// WriteChrome writes the timeline in Chrome's trace format, with a thread for each lane and a flow for each arrow.
func (t *Timeline) WriteChrome(w io.Writer) error {
	const process = 1
	// Events are written one by one, since a full timeline has hundreds of thousands.
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	fmt.Fprint(out, `{"traceEvents":[`)
	err := encoder.Encode(chromeEvent{Name: "process_name", Phase: "M", Process: process, Args: chromeArgs{Name: "gerun"}})
	add := func(lane int, e chromeEvent) {
		e.Process, e.Thread = process, lane+1 // viewers take thread zero for the idle one
		if err == nil {
			fmt.Fprint(out, ",")
			err = encoder.Encode(e)
		}
	}
	for lane, name := range t.Lanes {
		add(lane, chromeEvent{Name: "thread_name", Phase: "M", Args: chromeArgs{Name: name}})
	}
	for _, s := range t.Spans {
		origin := s.Node.Origins[0]
		add(s.Lane, chromeEvent{
			Name: origin.Name, Category: string(s.Kind), Phase: "X", Time: t.Microseconds(s.Start),
			Duration: new(float64(s.End.Sub(s.Start)) / float64(time.Microsecond)),
			Args:     chromeArgs{Op: origin.Op, Kernel: s.Node.Op, FLOPs: s.FLOPs, Copied: s.Copied},
		})
	}
	// Each end of a flow must lie in a slice, so each gets one of no length.
	for i, a := range t.Arrows {
		sent, received := t.Microseconds(a.Sent), t.Microseconds(a.Received)
		add(a.From, chromeEvent{Name: "send " + a.Name, Category: "event", Phase: "X", Time: sent, Duration: new(0.0)})
		add(a.From, chromeEvent{Name: "event", Category: "event", Phase: "s", Time: sent, Flow: i + 1})
		add(a.To, chromeEvent{Name: "receive " + a.Name, Category: "event", Phase: "X", Time: received, Duration: new(0.0)})
		add(a.To, chromeEvent{Name: "event", Category: "event", Phase: "f", Time: received, Flow: i + 1, Binding: "e"})
	}
	fmt.Fprintf(out, `],"otherData":{"dropped":%d}}`+"\n", t.Dropped)
	return cmp.Or(err, out.Flush())
}
