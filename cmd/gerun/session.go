package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/feed"
)

// sessionFlags are what run and bench have in common.
type sessionFlags struct {
	modelFlags
	inputFlags
	variables string
	metrics   metricsFlag
	// shapes is for the commands that make up inputs, and register it.
	shapes shapeFlag
}

func (f *sessionFlags) register(flags *pflag.FlagSet) {
	f.inputFlags.register(flags)
	flags.StringVar(&f.variables, "load-variables", "", "go on from the variables in an .npz `FILE` or a TensorFlow checkpoint; they replace what --init sets")
	f.metrics.register(flags)
	f.modelFlags.register(flags)
}

// opened is a model ready for its first step. It does not keep the model, whose weights are freed as they are packed.
type opened struct {
	file    string
	program *gerun.Program
	session *gerun.Session
	feeds   gerun.Feeds
	sources []*feed.Source
	parser  feed.Parser
	// variables are those that the session was given.
	variables          gerun.Feeds
	note               string // saved with them
	loading, compiling time.Duration
	// options are those that the program was compiled with.
	options []gerun.Option
}

// open loads and compiles the model. The caller closes the program.
func (f *sessionFlags) open(ctx context.Context, in invocation) (*opened, error) {
	file, c := in.args[0], in.console
	if err := f.device.workers.connect(ctx, in); err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	metrics, err := f.metrics.serve(file, c)
	if err != nil {
		return nil, err
	}
	options = append(options, metrics)
	began := time.Now()
	model, err := f.load(file)
	if err != nil {
		return nil, err
	}
	loading := time.Since(began)
	inputs, err := f.parse(model, f.limits, c)
	if err != nil {
		return nil, err
	}
	saved, err := readVariables(f.variables, model, f.limits.TensorBytes)
	if err != nil {
		return nil, err
	}
	variables := saved.Variables
	options = append(options, gerun.Inputs(inputs.names()...), gerun.Settable(slices.Collect(maps.Keys(variables))...))
	options = append(options, f.shapes.fixing(model.Inputs(), inputs.names())...)
	parser := f.parser(model, f.limits, c)
	began = time.Now()
	program, err := model.Compile(ctx, options...)
	if err != nil {
		return nil, err
	}
	compiling := time.Since(began)
	feeds, err := f.read(inputs, program)
	if err == nil {
		err = in.filesWith(program).check()
	}
	if err != nil {
		program.Close()
		return nil, err
	}
	session := program.NewSession()
	if err := session.SetVariables(variables); err != nil {
		program.Close()
		return nil, inFile(f.variables, err)
	}
	return &opened{file: file, parser: parser, options: options, program: program, session: session, feeds: feeds, sources: inputs.sources, variables: variables, note: saved.Note, loading: loading, compiling: compiling}, nil
}
