package gerun

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/device/metrics"
)

// Metrics has the program keep Prometheus metrics in a registry until it is closed, with name as their "program" label.
// Open programs of one name share their metrics. With a nil registerer it keeps none.
func Metrics(registerer prometheus.Registerer, name string) Option {
	return func(s *settings) { s.registerer, s.programName = registerer, name }
}

// outcomes are the labels of runs. The first that matches counts, and "error" is for the rest.
var outcomes = []struct {
	err   error
	label string
}{
	{nil, "ok"},
	{ErrEndOfSequence, "end_of_sequence"},
	{context.Canceled, "cancelled"},
	{context.DeadlineExceeded, "timeout"},
	{ErrInput, "bad_input"},
	{ErrBusy, "busy"},
	{ErrLimit, "limit"},
	{ErrClosed, "closed"},
}

const otherOutcome = "error"

func (s *settings) newMeter() (*metrics.Meter, error) {
	if s.registerer == nil {
		return nil, nil
	}
	labels := []string{otherOutcome}
	for _, outcome := range outcomes {
		labels = append(labels, outcome.label)
	}
	return metrics.Register(s.registerer, s.programName, (*device.Device)(s.device), labels)
}

func (p *Program) count(began time.Time, err error) {
	if err == nil {
		p.meter.CountStep(time.Since(began))
	}
	for _, outcome := range outcomes {
		if errors.Is(err, outcome.err) {
			p.meter.CountRun(outcome.label)
			return
		}
	}
	p.meter.CountRun(otherOutcome)
}
