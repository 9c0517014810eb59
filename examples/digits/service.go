package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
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
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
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
	image, err := readImage(http.MaxBytesReader(w, r.Body, mostBodyBytes))
	if err != nil {
		fail(w, fmt.Errorf("%w: want a JSON array of %d pixels from 0 to 1: %w", gerun.ErrInput, side*side, err))
		return
	}
	// The run's time starts here, so that a slow upload does not use it up.
	ctx, cancel := context.WithTimeout(r.Context(), runTimeout)
	defer cancel()
	body, err := s.classify(ctx, image)
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(body, '\n')) // fails only if the client has gone
}

func readImage(request io.Reader) (*tensor.Tensor, error) {
	body, err := io.ReadAll(request)
	if err != nil {
		return nil, err
	}
	var values []*float32 // so that null is not taken for 0
	if err := json.Unmarshal(body, &values); err != nil {
		return nil, err
	}
	pixels := make([]float32, len(values))
	for i, value := range values {
		if value == nil || *value < 0 || *value > 1 {
			return nil, fmt.Errorf("pixel %d is not in that range", i)
		}
		pixels[i] = *value
	}
	return tensor.Wrap(pixels, 1, side, side, 1)
}

func (s *service) classify(ctx context.Context, image *tensor.Tensor) ([]byte, error) {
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

// fail tells the client what it can mend or try again. Any other fault is for the log alone.
func fail(w http.ResponseWriter, err error) {
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, fmt.Sprintf("the body is longer than %d bytes", mostBodyBytes), http.StatusRequestEntityTooLarge)
	case errors.Is(err, gerun.ErrInput):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, gerun.ErrBusy), errors.Is(err, gerun.ErrClosed), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		w.Header().Set("Retry-After", "1")
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	default:
		log.Printf("classifying: %v", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}
