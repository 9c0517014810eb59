package main

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/baseline"
)

func printSimulated(w io.Writer, s *baseline.Simulated) {
	fmt.Fprintf(w, "latency\t%s ms\ncritical path\t%s ms\nlower bound\t%s ms\n", figure(s.Latency), figure(s.CriticalPath), figure(s.LowerBound))
	fmt.Fprintf(w, "throughput\t%s steps/s, up to %d at a time\n", figure(s.StepsPerSecond), s.Concurrency)
	fmt.Fprintf(w, "work\t%s and %s of memory traffic\n", humanize.SIWithDigits(s.FLOPs, 2, "FLOP"), humanize.IBytes(uint64(s.Traffic)))
	if c := s.Baseline; c != nil {
		fmt.Fprintf(w, "baseline\tlatency %+.2f%%  time between steps %+.2f%%  peak memory %+.2f%%\n", 100*c.Latency, 100*c.Pace, 100*c.Memory)
	}
	fmt.Fprintln(w, "\ndevice\tpeak memory\tunits in use\tpipelined")
	for i, d := range s.Devices {
		fmt.Fprintf(w, "%d\t%s\t%.1f%%\t%.1f%%\n", i, humanize.IBytes(uint64(d.PeakMemory)), 100*d.Alone, 100*d.Pipelined)
	}
	fmt.Fprintln(w, "\nstream or link\tbusy, ms\tmoved\tin use\tpipelined")
	for _, u := range s.Uses() {
		fmt.Fprintf(w, "%s\t%s\t%s\t%.1f%%\t%.1f%%\n", quote.Line(u.Name), figure(u.Busy), humanize.IBytes(uint64(u.Bytes)), 100*u.Alone, 100*u.Pipelined)
	}
	if len(s.Sweep) > 0 {
		fmt.Fprintln(w, "\nstreams\tused\tlatency, ms\tsteps/s\tpeak memory")
	}
	for _, p := range s.Sweep {
		fmt.Fprintf(w, "%d\t%d\t%s\t%s\t%s\n", p.Streams, p.Used, figure(p.Latency), figure(p.StepsPerSecond), humanize.IBytes(uint64(p.PeakMemory)))
	}
	printProfile(w, s.Profile)
}
