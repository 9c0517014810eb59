package gerun

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Option is a setting for compiling a model. Tensors go by the model's names for them; in
// a TensorFlow graph that is "node" or "node:index".
type Option func(*settings)

type settings struct {
	passes   passes.Config
	init     []string
	settable []string
	carried  map[string]string // output, by input
	device   *streams.Device

	states     []statePattern
	unreturned int // the last outputs, which are only carried

	registerer  prometheus.Registerer
	programName string
}

func newSettings(options []Option) *settings {
	s := &settings{carried: map[string]string{}, passes: passes.Config{
		Shapes:        map[string]tensor.Shape{},
		Bound:         map[string]*tensor.Tensor{},
		OutputTypes:   map[string]tensor.DType{},
		OutputFormats: map[string]graph.Format{},
	}}
	for _, option := range options {
		option(s)
	}
	return s
}

// Outputs names the tensors to return, in order. The default is the model's own outputs.
func Outputs(names ...string) Option {
	return func(s *settings) { s.passes.Outputs = append(s.passes.Outputs, names...) }
}

// Inputs names the tensors that will be fed, and cuts the graph there. The model's own inputs need no naming,
// but once any input is named, those with a default that are not named keep that default.
func Inputs(names ...string) Option {
	return func(s *settings) { s.passes.Inputs = append(s.passes.Inputs, names...) }
}

// InputShape fixes the dimensions that the model leaves free in one of its inputs. Runs then refuse any other shape.
func InputShape(name string, shape ...int) Option {
	return func(s *settings) { s.passes.Shapes[name] = shape }
}

// Targets names nodes to run for their effect.
func Targets(names ...string) Option {
	return func(s *settings) { s.passes.Targets = append(s.passes.Targets, names...) }
}

// Init names nodes that run once, in order, before a session's first step. They see that step's feeds.
func Init(names ...string) Option { return func(s *settings) { s.init = append(s.init, names...) } }

// Bind fixes an input to a copy of value. It becomes a constant, so branches on it fold away.
func Bind(name string, value *tensor.Tensor) Option {
	return func(s *settings) {
		s.passes.Bound[name] = nil
		if value != nil {
			s.passes.Bound[name] = value.Clone()
		}
	}
}

// On chooses the device. By default all programs share one, with GOMAXPROCS cores.
func On(device *streams.Device) Option { return func(s *settings) { s.device = device } }

// OutputType converts the named output, or with an empty name all others, to an element type.
func OutputType(name string, dtype tensor.DType) Option {
	return func(s *settings) { s.passes.OutputTypes[name] = dtype }
}

// OutputFormat converts the named output, or with an empty name all other four-dimensional ones, to a layout.
func OutputFormat(name string, format graph.Format) Option {
	return func(s *settings) { s.passes.OutputFormats[name] = format }
}

// RunOption is a setting for one run.
type RunOption func(*runSettings)

type runSettings struct {
	into      Feeds
	observer  actors.Observer
	batch     Feeds // the feeds that Map passes through an iterator
	readAhead int
	// begin is called as a run starts, and finish once it is over, even if it failed. Map reads the settings without either.
	begin  []func()
	finish []func() error
}

// noRunSettings is shared, and never written.
var noRunSettings runSettings

func newRunSettings(options []RunOption) *runSettings {
	if len(options) == 0 {
		return &noRunSettings
	}
	s := new(runSettings)
	for _, option := range options {
		option(s)
	}
	return s
}

// Into has outputs written to the given tensors, by name, instead of new ones. Each must have the output's type
// and shape, and share no memory with a feed.
func Into(buffers map[string]*tensor.Tensor) RunOption {
	return func(s *runSettings) { s.into = buffers }
}

// Observe has the run report to an observer, besides any other that it has.
func Observe(observer actors.Observer) RunOption {
	return func(s *runSettings) { s.observer = s.observer.And(observer) }
}
