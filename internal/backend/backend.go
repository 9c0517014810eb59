// Package backend is how package gerun hands a graph to package remote, which is in a higher layer, to be run in other processes.
package backend

import (
	"context"
	"errors"
	"io/fs"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// ErrLost matches the error of a run whose worker died, hung or was cut off.
var ErrLost = errors.New("a worker was lost")

// Backend takes the place of streams.Build and actors.New for the steps of the programs on a device.
type Backend interface {
	Stage(context.Context, Job) (*streams.Plan, Runner, error)
	// Width is how many runs at once keep it busy.
	Width() int
}

// Runner runs a plan, as an actors.Executor does.
type Runner interface {
	Run(context.Context, actors.Request) ([]*tensor.Tensor, error)
	Close()
}

// Attach makes a device that no program uses yet stand for a backend.
func Attach(to *streams.Device, b Backend) { (*device.Device)(to).Backend = b }

// Of returns a device's backend, or nil if the device is in this process.
func Of(d *streams.Device) Backend {
	b, _ := (*device.Device)(d).Backend.(Backend)
	return b
}

// WidthOf is how many runs at once keep a device busy, which in this process is one.
func WidthOf(d *streams.Device) int {
	if b := Of(d); b != nil {
		return b.Width()
	}
	return 1
}

// Job is a graph to be planned.
type Job struct {
	// Graph has been through the passes, and must not be changed. If Usage is set, it has yet to be adapted to that.
	Graph  *graph.Graph
	Usage  *passes.Usage
	Setup  plan.Setup
	Source *Source
}

// Adapt returns a copy of a graph that is fitted to a usage, if there is one.
func Adapt(g *graph.Graph, usage *passes.Usage) (*graph.Graph, error) {
	g = g.Clone()
	if usage == nil {
		return g, nil
	}
	return g, passes.Adapt(g, *usage)
}

// Source is all that another process needs to make the same graph.
type Source struct {
	Recipe Recipe
	Bound  map[string]*tensor.Tensor
	// Files has the model's files, under these Names.
	Files fs.FS
	Names []string
	// Obstacle, if set, is why no other process could.
	Obstacle error
}

// Recipe is the options of Load and Compile that decide a graph, as plain data.
type Recipe struct {
	// File is the name that the model was loaded by, within its folder.
	File      string
	Signature string
	Tags      []string
	Limits    limit.Limits

	Outputs, Targets, Inputs, Init, Settable []string
	Shapes                                   map[string]tensor.Shape
	OutputTypes                              map[string]tensor.DType
	OutputFormats                            map[string]graph.Format
	Pins                                     []passes.Pin
	Cuts, Disabled                           []string
}
