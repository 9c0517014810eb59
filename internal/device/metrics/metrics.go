// Package metrics keeps a program's figures for Prometheus.
package metrics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gerun/gerun/internal/device"
)

// Meter is one program's hold on the metrics of its name. A nil Meter counts no copies, and needs no closing.
type Meter struct {
	*collector
	device     *device.Device
	registerer prometheus.Registerer
}

// Register adds the metrics of a program to a registry. Open programs of one name share theirs, so that a
// model can be replaced by opening the new one before closing the old.
func Register(registerer prometheus.Registerer, program string, on *device.Device, outcomes []string) (*Meter, error) {
	for {
		m := &Meter{collector: newCollector(program, outcomes), device: on, registerer: registerer}
		m.meters = []*Meter{m}
		err := registerer.Register(m.collector)
		if err == nil {
			return m, nil
		}
		taken, _ := errors.AsType[prometheus.AlreadyRegisteredError](err)
		shared, ours := taken.ExistingCollector.(*collector)
		if !ours {
			return nil, fmt.Errorf("metrics of program %q: %w", program, err)
		}
		if joined := (&Meter{collector: shared, device: on, registerer: registerer}); joined.join() {
			return joined, nil
		}
	}
}

// join fails if the last of the others has closed meanwhile, and so has made way for a new collector.
func (m *Meter) join() bool {
	m.membership.Lock()
	defer m.membership.Unlock()
	if len(m.meters) == 0 {
		return false
	}
	m.meters = append(m.meters, m)
	return true
}

// Close unregisters the metrics, unless another program shares them.
func (m *Meter) Close() {
	if m == nil {
		return
	}
	m.membership.Lock()
	defer m.membership.Unlock()
	if at := slices.Index(m.meters, m); at >= 0 {
		m.meters = slices.Delete(m.meters, at, at+1)
		if len(m.meters) == 0 {
			m.registerer.Unregister(m.collector)
		}
	}
}

// CountStep counts a run that succeeded.
func (m *Meter) CountStep(took time.Duration) {
	m.steps.Inc()
	m.latency.Observe(took.Seconds())
}

// CountRun counts a run of any outcome.
func (m *Meter) CountRun(outcome string) { m.runs.WithLabelValues(outcome).Inc() }

// CountCopy counts bytes that were copied.
func (m *Meter) CountCopy(bytes int64) {
	if m != nil {
		m.copied.Add(float64(bytes))
	}
}

// Lane is the figures of one stream, over all the runs under way.
type Lane struct {
	Busy  atomic.Int64 // nanoseconds
	Depth atomic.Int64 // messages
}

// Lane returns the figures of the stream with that name.
func (m *Meter) Lane(name string) *Lane {
	lane, _ := m.lanes.LoadOrStore(strings.ToValidUTF8(name, "\uFFFD"), new(Lane)) // a model's names may be any bytes
	return lane.(*Lane)
}

type collector struct {
	runs                            *prometheus.CounterVec
	latency                         prometheus.Histogram
	steps, copied                   prometheus.Counter
	busy, depth, memory, peak, load *prometheus.Desc
	lanes                           sync.Map // *Lane by name

	membership sync.Mutex
	meters     []*Meter
}

func newCollector(program string, outcomes []string) *collector {
	labels := prometheus.Labels{"program": program}
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels}
	}
	desc := func(name, help string, by ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, by, labels)
	}
	c := &collector{
		runs:   prometheus.NewCounterVec(counter("gerun_runs_total", "Runs that have ended, by outcome."), []string{"outcome"}),
		steps:  prometheus.NewCounter(counter("gerun_steps_total", "Steps that ran to their end.")),
		copied: prometheus.NewCounter(counter("gerun_copied_bytes_total", "Bytes that the copy engines moved.")),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "gerun_run_duration_seconds", Help: "Time of the runs that succeeded, with their wait in the queue.",
			ConstLabels: labels, Buckets: prometheus.ExponentialBuckets(10e-6, 2, 23),
		}),
		busy:   desc("gerun_stream_busy_seconds_total", "Time that a stream's actors were at work.", "stream"),
		depth:  desc("gerun_mailbox_depth", "Messages that wait for a stream's actors.", "stream"),
		memory: desc("gerun_device_memory_bytes", "Memory of the program's device: in use by runs, or idle and kept for the next.", "state"),
		peak:   desc("gerun_device_memory_peak_bytes", "The most memory that was ever in use on the program's device."),
		load:   desc("gerun_device_runs", "Runs on the program's device: running, or queued.", "state"),
	}
	for _, outcome := range outcomes {
		_, _ = c.runs.GetMetricWithLabelValues(outcome) // so that a rate sees the first one; Register reports a bad label
	}
	return c
}

func (c *collector) parts() []prometheus.Collector {
	return []prometheus.Collector{c.runs, c.latency, c.steps, c.copied}
}

func (c *collector) Describe(to chan<- *prometheus.Desc) {
	for _, part := range c.parts() {
		part.Describe(to)
	}
	for _, desc := range []*prometheus.Desc{c.busy, c.depth, c.memory, c.peak, c.load} {
		to <- desc
	}
}

func (c *collector) Collect(to chan<- prometheus.Metric) {
	for _, part := range c.parts() {
		part.Collect(to)
	}
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for key, value := range c.lanes.Range {
		name, lane := key.(string), value.(*Lane)
		to <- prometheus.MustNewConstMetric(c.busy, prometheus.CounterValue, time.Duration(lane.Busy.Load()).Seconds(), name)
		gauge(c.depth, lane.Depth.Load(), name)
	}
	if on := c.newestDevice(); on != nil {
		usage := on.Memory().Usage()
		gauge(c.memory, usage.InUse, "in_use")
		gauge(c.memory, usage.Idle, "idle")
		gauge(c.peak, usage.Peak)
		running, queued := on.Runs()
		gauge(c.load, int64(running), "running")
		gauge(c.load, int64(queued), "queued")
	}
}

func (c *collector) newestDevice() *device.Device {
	c.membership.Lock()
	defer c.membership.Unlock()
	if len(c.meters) == 0 {
		return nil
	}
	return c.meters[len(c.meters)-1].device
}
