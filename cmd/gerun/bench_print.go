package main

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/baseline"
)

func printRecord(w io.Writer, r *baseline.Record) {
	l := r.Latency
	fmt.Fprintf(w, "latency, ms\tp50 %s  p90 %s  p99 %s  mean %s  min %s  max %s\n",
		figure(l.P50), figure(l.P90), figure(l.P99), figure(l.Mean), figure(l.Min), figure(l.Max))
	fmt.Fprintf(w, "throughput\t%s runs/s, over %d runs, %d at a time\n", figure(r.Throughput), r.Runs, r.Concurrency)
	fmt.Fprintf(w, "start, ms\tload %s  compile %s\n", figure(r.Load), figure(r.Compile))
	fmt.Fprintf(w, "peak memory\tprocess %s  device %s\n", humanize.IBytes(uint64(r.Memory.Process)), humanize.IBytes(uint64(r.Memory.Device)))
	fmt.Fprintf(w, "allocations\t%.0f a run, of %s in all\n", r.Allocations, humanize.IBytes(uint64(r.AllocatedBytes)))
	fmt.Fprintf(w, "machine\t%s, threads: %d\n", r.CPU, r.Threads)
	if c := r.Baseline; c != nil {
		fmt.Fprintf(w, "baseline\t%+.1f%%, from %s ms to %s ms\n", 100*c.Change, figure(c.Before), figure(c.After))
	}
	printProfile(w, r.Profile)
}

func printProfile(w io.Writer, p *bench.Profile) {
	if p != nil {
		printCosts(w, "op", p.Ops)
		printCosts(w, "op\tnode", p.Nodes)
	}
}

func printCosts(w io.Writer, heading string, costs []bench.Cost) {
	const mostRows = 30
	fmt.Fprintf(w, "\nms a run\tshare\tcalls\tGFLOP/s\tkernel\t%s\n", heading)
	for _, c := range costs[:min(len(costs), mostRows)] {
		fmt.Fprintf(w, "%.4f\t%.1f%%\t%s\t%.1f\t%s\t%s", c.Milliseconds, 100*c.Share, figure(c.Calls), c.GFLOPS, quote.Name(c.Kernel), quote.Name(c.Op))
		if c.Name != "" {
			fmt.Fprintf(w, "\t%s", quote.Name(c.Name))
		}
		if c.Within != "" {
			fmt.Fprintf(w, " in %s", quote.Name(c.Within))
		}
		if len(c.Fused) > 0 {
			fmt.Fprintf(w, " (and %d fused)", len(c.Fused))
		}
		fmt.Fprintln(w)
	}
	if len(costs) > mostRows {
		fmt.Fprintf(w, "and %d more, which --json lists\n", len(costs)-mostRows)
	}
}

// figure writes four significant digits, or a large number whole.
func figure(x float64) string {
	if x >= 1000 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.4g", x)
}
