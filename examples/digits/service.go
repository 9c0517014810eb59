package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/tensor"
)

//go:embed model.pb
var files embed.FS

const (
	side          = 8
	mostBodyBytes = 16 << 10
	runTimeout    = time.Second
)

// service shares one program among all its requests.
type service struct {
	http.Handler
	program *gerun.Program
}

type answer struct {
	Digit         int64     `json:"digit"`
	Probabilities []float32 `json:"probabilities"`
}

func newService(ctx context.Context) (*service, error) {
	model, err := gerun.LoadFS(files, "model.pb")
	if err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	program, err := model.Compile(ctx, gerun.Outputs("digit", "probabilities"), gerun.Metrics(registry, "digits"))
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	s := &service{routes, program}
	routes.HandleFunc("POST /classify", s.handleClassify)
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return s, nil
}

func (s *service) handleClassify(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), runTimeout)
	defer cancel()
	body, err := s.classify(ctx, http.MaxBytesReader(w, r.Body, mostBodyBytes))
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(body, '\n')) // fails only if the client has gone
}

func (s *service) classify(ctx context.Context, request io.Reader) ([]byte, error) {
	image, err := readImage(request)
	if err != nil {
		return nil, fmt.Errorf("%w: want a JSON array of %d pixels from 0 to 1: %w", gerun.ErrInput, side*side, err)
	}
	results, err := s.program.Run(ctx, gerun.Feeds{"image": image})
	if err != nil {
		return nil, err
	}
	digits, err := tensor.Data[int64](results.Get("digit"))
	if err != nil {
		return nil, err
	}
	probabilities, err := tensor.Data[float32](results.Get("probabilities"))
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer{digits[0], probabilities})
}

func readImage(request io.Reader) (*tensor.Tensor, error) {
	body, err := io.ReadAll(request)
	if err != nil {
		return nil, err
	}
	var pixels []float32
	if err := json.Unmarshal(body, &pixels); err != nil {
		return nil, err
	}
	for i, pixel := range pixels {
		if pixel < 0 || pixel > 1 {
			return nil, fmt.Errorf("pixel %d is %v", i, pixel)
		}
	}
	return tensor.Wrap(pixels, 1, side, side, 1)
}

func statusOf(err error) int {
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, gerun.ErrInput):
		return http.StatusBadRequest
	case errors.Is(err, gerun.ErrBusy), errors.Is(err, gerun.ErrClosed), errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
