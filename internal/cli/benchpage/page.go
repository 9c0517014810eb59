// Package benchpage writes a benchmark or a simulation as one web page that needs no other file.
package benchpage

import (
	"embed"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/baseline"
	"github.com/gerun/gerun/internal/cli/explain"
	"github.com/gerun/gerun/internal/timeline"
	"github.com/gerun/gerun/streams"
)

// Report is all that the page shows.
type Report struct {
	Model string
	// One of Result and Simulated is set, and has a profile.
	Result    *baseline.Record
	Simulated *baseline.Simulated
	Timeline  *timeline.Timeline
	Passes    []explain.Pass
}

//go:embed page.html page.css timeline.js
var files embed.FS

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"text":      quote.Line,
		"figure":    figure,
		"percent":   func(share float64) string { return strconv.FormatFloat(100*share, 'f', 1, 64) },
		"bytes":     func(n int64) string { return humanize.IBytes(uint64(n)) },
		"amount":    func(n float64) string { return humanize.IBytes(uint64(n)) },
		"histogram": histogramOf,
		"script":    own[template.JS],
		"style":     own[template.CSS],
	}).ParseFS(files, "page.html")
	if err != nil {
		return err
	}
	const mostNodes = 200
	nodes := r.Profile().Nodes
	return page.Execute(w, struct {
		Report
		Slowest []bench.Cost
		Drawing drawing
	}{r, nodes[:min(len(nodes), mostNodes)], r.drawing()})
}

// Profile is that of the benchmark or of the simulation.
func (r Report) Profile() *bench.Profile {
	if r.Simulated != nil {
		return r.Simulated.Profile
	}
	return r.Result.Profile
}

// OfSlowest is a node's time as a share of the slowest node's.
func (r Report) OfSlowest(node bench.Cost) float64 {
	return node.Milliseconds / max(r.Profile().Nodes[0].Milliseconds, math.SmallestNonzeroFloat64)
}

// own returns one of this package's files, which the template may then trust.
func own[T ~string](name string) (T, error) {
	content, err := files.ReadFile(name)
	return T(content), err
}

// figure writes about three significant digits, and no exponent.
func figure(x float64) string {
	if x <= 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', min(max(2-int(math.Floor(math.Log10(x))), 0), 4), 64)
}

// histogram is the runs by latency, in milliseconds. So that a few slow ones do not squeeze the rest, its last bar takes all past To.
type histogram struct {
	From, To float64
	Bars     []bar
	// Median is where p50 lies, as a share of the width.
	Median float64
}

type bar struct {
	From float64
	Runs int
	// Height is a share of the tallest.
	Height float64
}

func histogramOf(result *baseline.Record) histogram {
	const bars = 60
	l := result.Latency
	h := histogram{From: l.Min, To: min(l.P99, 4*l.P50), Bars: make([]bar, bars)}
	width := max(h.To-h.From, 1e-6) / (bars - 1)
	h.Median = (l.P50 - h.From) / (width * bars)
	tallest := 1
	for _, took := range result.Latencies {
		b := &h.Bars[int(min(max(float64(took)/float64(time.Millisecond)-h.From, 0)/width, bars-1))]
		b.Runs++
		tallest = max(tallest, b.Runs)
	}
	for i := range h.Bars {
		h.Bars[i].From, h.Bars[i].Height = h.From+float64(i)*width, float64(h.Bars[i].Runs)/float64(tallest)
	}
	return h
}

// drawing is the timeline as the page's script takes it. Times are in microseconds, and lanes that did nothing are left out.
type drawing struct {
	Lanes []string `json:"lanes"`
	// Nodes are name, op, kernel and kind of task.
	Nodes [][4]string `json:"nodes"`
	// Spans are lane, node, start, end, FLOPs and bytes copied.
	Spans [][6]float64 `json:"spans"`
	// Arrows are the lane and time of sending, and those of receiving.
	Arrows [][4]float64 `json:"arrows"`
}

func (r Report) drawing() drawing {
	t, d := r.Timeline, drawing{Arrows: [][4]float64{}}
	busy := map[int]bool{}
	for _, s := range t.Spans {
		busy[s.Lane] = true
	}
	for _, a := range t.Arrows {
		busy[a.From], busy[a.To] = true, true
	}
	row := make([]float64, len(t.Lanes))
	for lane, name := range t.Lanes {
		row[lane] = float64(len(d.Lanes))
		if busy[lane] {
			d.Lanes = append(d.Lanes, quote.Line(name))
		}
	}
	index := map[*streams.Node]int{}
	spans := slices.SortedStableFunc(slices.Values(t.Spans), func(a, b timeline.Span) int { return a.Start.Compare(b.Start) })
	d.Spans = make([][6]float64, 0, len(spans))
	for _, s := range spans {
		if _, listed := index[s.Node]; !listed {
			index[s.Node] = len(d.Nodes)
			origin := s.Node.Origins[0]
			d.Nodes = append(d.Nodes, [4]string{quote.Line(origin.Name), quote.Line(origin.Op), s.Node.Op, string(s.Kind)})
		}
		d.Spans = append(d.Spans, [6]float64{
			row[s.Lane], float64(index[s.Node]), t.Microseconds(s.Start), t.Microseconds(s.End), s.FLOPs, float64(s.Copied),
		})
	}
	for _, a := range t.Arrows {
		if len(row) == 0 { // no task was recorded
			break
		}
		d.Arrows = append(d.Arrows, [4]float64{row[a.From], t.Microseconds(a.Sent), row[a.To], t.Microseconds(a.Received)})
	}
	return d
}
