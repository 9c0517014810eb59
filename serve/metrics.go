package serve

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const metricsPath = "/metrics"

// metrics are the server's own. Its registry also has those of each model's program.
type metrics struct {
	registry        *prometheus.Registry
	requests, loads *prometheus.CounterVec
	latency, merged *prometheus.HistogramVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "gerun_serve_requests_total", Help: "Requests, by their HTTP status."}, []string{"model", "status"}),
		loads:    add.NewCounterVec(prometheus.CounterOpts{Name: "gerun_serve_loads_total", Help: "Attempts to load a model."}, []string{"model", "outcome"}),
		latency: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gerun_serve_request_duration_seconds", Help: "Time of the requests that succeeded.", Buckets: prometheus.ExponentialBuckets(100e-6, 2, 22),
		}, []string{"model"}),
		merged: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gerun_serve_batch_requests", Help: "How many requests each run served.", Buckets: prometheus.ExponentialBuckets(1, 2, 9),
		}, []string{"model"}),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// label makes a label of a file's name, which may be any bytes.
func label(model string) string { return strings.ToValidUTF8(model, "\uFFFD") }

func (m *metrics) countRequest(model string, code int, took time.Duration) {
	m.requests.WithLabelValues(label(model), strconv.Itoa(code)).Inc()
	if code == http.StatusOK {
		m.latency.WithLabelValues(label(model)).Observe(took.Seconds())
	}
}

func (m *metrics) countLoad(model string, err error) {
	outcome := "ok"
	if err != nil {
		outcome = "error"
	}
	m.loads.WithLabelValues(label(model), outcome).Inc()
}

func (m *metrics) countRun(model string, requests int) {
	m.merged.WithLabelValues(label(model)).Observe(float64(requests))
}
