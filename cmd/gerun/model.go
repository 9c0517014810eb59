package main

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// modelFlags say what to compile, and for which device.
type modelFlags struct {
	signature                   string
	tags, allowRead, allowWrite []string
	outputs, targets, init      []string
	outputTypes, outputFormats  []string
	device                      deviceFlags
	placement                   placementFlags
	limits                      limit.Limits
	disabled                    []string
	// extra are the options that other flags call for.
	extra []gerun.Option
}

func (f *modelFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.signature, "signature", "", "a SavedModel's signature, by `NAME` (default: serving_default, or the only one)")
	flags.StringSliceVar(&f.tags, "tags", nil, "a SavedModel's graph, by its `TAG,...` (default: the only one, or serve)")
	flags.StringArrayVar(&f.allowRead, "allow-read", nil, "let the model read files below `DIR`, besides its own folder; repeat for more")
	flags.StringArrayVar(&f.allowWrite, "allow-write", nil, "let the model's saver write checkpoints below `DIR`; repeat for more")
	flags.StringArrayVar(&f.outputs, "output", nil, "a tensor `NAME` to return; repeat for more (default: the model's own outputs)")
	flags.StringArrayVar(&f.targets, "target", nil, "a `NODE` to run for its effect; repeat for more")
	flags.StringArrayVar(&f.init, "init", nil, "a `NODE` to run once before the first step; repeat for more, in order")
	flags.StringArrayVar(&f.outputTypes, "output-type", nil, "convert one output or all: `[NAME=]TYPE`, such as float16")
	flags.StringArrayVar(&f.outputFormats, "output-format", nil, "lay out one output or all images: `[NAME=]FORMAT` of NCHW, NHWC or NC1HWC0")
	flags.StringSliceVar(&f.disabled, "disable-pass", nil, "leave out an optional pass, by `NAME`, to find one at fault; repeat for more")
	f.placement.register(flags)
	f.device.registerCutting(flags)
	f.registerDevice(flags)
}

// registerDevice adds the flags that suit any model: those of the device and the limits.
func (f *modelFlags) registerDevice(flags *pflag.FlagSet) {
	f.device.register(flags)
	registerLimits(flags, &f.limits)
}

// options turns the flags into compile options, before the model is read.
func (f *modelFlags) options() ([]gerun.Option, error) {
	_, options, err := f.deviceAndOptions()
	return options, err
}

func (f *modelFlags) deviceAndOptions() (*streams.Device, []gerun.Option, error) {
	if err := checkLimits(f.limits); err != nil {
		return nil, nil, err
	}
	device, err := f.device.open()
	if err != nil {
		return nil, nil, err
	}
	options, err := f.placement.options()
	if err != nil {
		return nil, nil, err
	}
	options = append(options, gerun.On(device), gerun.Outputs(f.outputs...), gerun.Targets(f.targets...), gerun.Init(f.init...))
	options = append(append(options, gerun.DisablePasses(f.disabled...)), f.extra...)
	for _, flag := range f.outputTypes {
		name, value := cutName(flag)
		dtype, err := tensor.ParseDType(value)
		if err != nil {
			return nil, nil, usagef("--output-type: %w", err)
		}
		options = append(options, gerun.OutputType(name, dtype))
	}
	for _, flag := range f.outputFormats {
		name, value := cutName(flag)
		format, err := graph.ParseFormat(value)
		if err != nil {
			return nil, nil, usagef("--output-format: %w", err)
		}
		options = append(options, gerun.OutputFormat(name, format))
	}
	return device, options, nil
}

func (f *modelFlags) load(file string) (*gerun.Model, error) {
	return gerun.Load(file, f.loadOptions()...)
}

func (f *modelFlags) loadOptions() []gerun.LoadOption {
	return []gerun.LoadOption{
		gerun.WithLimits(gerun.Limits(f.limits)), gerun.Signature(f.signature), gerun.Tags(f.tags...),
		gerun.AllowRead(f.allowRead...), gerun.AllowWrite(f.allowWrite...),
	}
}

// cutName splits "[NAME=]VALUE". Only the name may hold an equals sign.
func cutName(flag string) (name, value string) {
	at := strings.LastIndexByte(flag, '=')
	return flag[:max(at, 0)], flag[at+1:]
}
