// Package serve answers the clients of Triton, KServe and OpenAI with gerun's models.
//
// A [Server] is an http.Handler for the Open Inference Protocol over REST and gRPC, OpenAI's /v1 routes, and /metrics.
// gRPC needs HTTP/2, so give the http.Server TLS, or turn on UnencryptedHTTP2 in its Protocols.
package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/serve/internal/inference"
	"github.com/gerun/gerun/serve/internal/models"
	"github.com/gerun/gerun/serve/internal/openai"
	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/streams"
)

// Server serves the models at a path, and loads them again when their files change.
type Server struct {
	settings
	models  *models.Repository
	mux     *http.ServeMux
	metrics *metrics
	gate    *gate

	closed       atomic.Bool
	stopWatching context.CancelFunc
	watching     sync.WaitGroup
}

// New loads a model, or a folder of them, also in Triton's NAME/VERSION/ layout. It fails only if none loads.
// The server must be closed.
func New(ctx context.Context, path string, options ...Option) (*Server, error) {
	s := &Server{settings: settings{log: slog.New(slog.DiscardHandler), reloadEvery: time.Second}, mux: http.NewServeMux(), metrics: newMetrics()}
	for _, option := range options {
		option(&s.settings)
	}
	if err := s.complete(); err != nil {
		return nil, err
	}
	repository, err := models.Open(ctx, path, models.Config{
		Options: s.optionsFor, Workers: s.device.Spec().Cores, MostRows: s.limits.BatchRows,
		MostSequences: s.limits.Sequences, SequenceIdle: s.limits.SequenceIdle,
		Log: s.log, Registerer: s.metrics.registry, Loaded: s.metrics.countLoad, Ran: s.metrics.countRun,
	})
	if err != nil {
		return nil, err
	}
	s.models, s.gate = repository, newGate(s.key, s.limits)
	ready := func() bool { return !s.closed.Load() }
	(&inference.Service{Models: repository, Ready: ready, MostBytes: s.limits.BodyBytes, Timeout: s.limits.Timeout}).Register(s.mux)
	(&openai.Service{Models: repository, Timeout: s.limits.Timeout}).Register(s.mux)
	s.mux.Handle("GET "+metricsPath, s.metrics.handler())
	ctx, s.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	s.watching.Go(func() { s.watch(ctx) })
	return s, nil
}

// complete checks the settings, and fills in the defaults.
func (s *settings) complete() (err error) {
	l := &s.limits
	if min(l.BodyBytes, int64(l.Requests), int64(l.Timeout), int64(l.BatchRows), int64(l.Sequences), int64(l.SequenceIdle), int64(s.reloadEvery)) < 0 {
		return errors.New("a server's limits and intervals cannot be negative")
	}
	l.BodyBytes, l.Requests, l.Timeout = min(cmp.Or(l.BodyBytes, 64<<20), 1<<40), cmp.Or(l.Requests, 256), cmp.Or(l.Timeout, 5*time.Minute)
	l.BatchRows, l.Sequences, l.SequenceIdle = cmp.Or(l.BatchRows, 32), cmp.Or(l.Sequences, 1024), cmp.Or(l.SequenceIdle, time.Minute)
	if s.device == nil {
		s.device, err = streams.NewDevice(streams.DeviceSpec{})
	}
	return err
}

func (s *settings) optionsFor(model string) (load []gerun.LoadOption, compile []gerun.Option) {
	if s.modelOptions != nil {
		load, compile = s.modelOptions(model)
	}
	return load, slices.Concat([]gerun.Option{gerun.On(s.device)}, compile)
}

func (s *Server) watch(ctx context.Context) {
	reload, expire := time.Tick(s.reloadEvery), time.Tick(max(s.limits.SequenceIdle/4, time.Millisecond))
	for {
		select {
		case <-reload:
			_ = s.Reload(ctx) // the repository logs what fails
		case <-expire:
			s.models.EndIdle()
		case <-ctx.Done():
			return
		}
	}
}

// Reload loads the models that are new or have changed now, and drops those that are gone. No request fails because of it.
// A model that does not load leaves the old one in service, and gives an error.
func (s *Server) Reload(ctx context.Context) error { return s.models.Reload(ctx) }

// Close stops watching the files and lets go of the models. Requests under way finish, and later ones get status 503.
func (s *Server) Close() {
	s.closed.Store(true)
	s.stopWatching()
	s.watching.Wait()
	s.models.Close()
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if inference.IsHealthCheck(r.URL.Path) {
		r.Body = http.MaxBytesReader(w, r.Body, 1<<10)
		s.mux.ServeHTTP(w, r)
		return
	}
	began, outcome := time.Now(), new(status.Outcome)
	r = r.WithContext(status.Watch(r.Context(), outcome))
	if err := s.serve(w, r); err != nil && isGRPC(r) {
		inference.WriteGRPCError(w, r, err)
	} else if err != nil {
		status.WriteError(w, r, err)
	}
	s.report(r, outcome, time.Since(began))
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) error {
	if s.closed.Load() {
		return status.Errorf(http.StatusServiceUnavailable, "the server is closing")
	}
	if err := s.gate.authorise(r); err != nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return err
	}
	if _, pattern := s.mux.Handler(r); pattern == "" {
		return status.Errorf(http.StatusNotFound, "there is no route %s %.200q", r.Method, r.URL.Path)
	}
	if r.URL.Path != metricsPath { // which must answer under overload too
		leave, err := s.gate.admit(w, r)
		if err != nil {
			return err
		}
		defer leave()
	}
	s.mux.ServeHTTP(w, r)
	return nil
}

func (s *Server) report(r *http.Request, outcome *status.Outcome, took time.Duration) {
	code, level := status.Of(outcome.Err), slog.LevelDebug
	s.metrics.countRequest(outcome.Model, code, took)
	if code == http.StatusInternalServerError {
		level = slog.LevelError
	}
	s.log.Log(r.Context(), level, "request", "path", r.URL.Path, "model", outcome.Model, "status", code, "seconds", took.Seconds(), "error", outcome.Err)
}
