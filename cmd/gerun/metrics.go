package main

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
)

// metricsFlag is --metrics-addr, as HOST:PORT.
type metricsFlag string

func (f *metricsFlag) register(flags *pflag.FlagSet) {
	flags.Var((*addressFlag)(f), "metrics-addr", "serve Prometheus metrics at `[HOST:]PORT`, on loopback if no host is given")
}

// serve starts a server that lasts as long as the command, and returns the option that gives it a model's metrics.
func (f metricsFlag) serve(model string, c console) (gerun.Option, error) {
	if f == "" {
		return gerun.Metrics(nil, ""), nil
	}
	listener, err := net.Listen("tcp", string(f))
	if err != nil {
		return nil, fmt.Errorf("--metrics-addr: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { c.say("the metrics server has stopped: %v", server.Serve(listener)) }()
	c.say("metrics are at http://%s/metrics", listener.Addr())
	return gerun.Metrics(registry, strings.ToValidUTF8(filepath.Base(model), "\uFFFD")), nil
}
