package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/tensor"
)

// carryFlag is the values of --carry.
type carryFlag []struct{ outputs, inputs string }

func (f *carryFlag) register(flags *pflag.FlagSet) {
	flags.Func("carry", "feed an output to an input at the next step: `OUTPUT=INPUT`, or patterns such as 'present.*=past.*'; repeat for more", func(flag string) error {
		outputs, inputs := cutName(flag)
		if outputs == "" || inputs == "" {
			return errors.New("write OUTPUT=INPUT")
		}
		*f = append(*f, carryFlag{{outputs, inputs}}...)
		return nil
	})
}

// options leaves a state out of the results, unless --output names it.
func (f carryFlag) options(shown []string) []gerun.Option {
	var options []gerun.Option
	for _, c := range f {
		if slices.Contains(shown, c.outputs) {
			options = append(options, gerun.Carry(c.outputs, c.inputs))
		} else {
			options = append(options, gerun.CarryState(c.outputs, c.inputs))
		}
	}
	return options
}

func (f carryFlag) carriesTo(input string) bool {
	for _, c := range f {
		prefix, suffix, wild := strings.Cut(c.inputs, "*")
		rest, begins := strings.CutPrefix(input, prefix)
		if input == c.inputs || wild && begins && strings.HasSuffix(rest, suffix) {
			return true
		}
	}
	return false
}

// withoutStarts leaves out the values that the carried inputs start from, which are for the first step only.
func (f carryFlag) withoutStarts(feeds gerun.Feeds) gerun.Feeds {
	later := maps.Clone(feeds)
	maps.DeleteFunc(later, func(name string, _ *tensor.Tensor) bool { return f.carriesTo(name) })
	return later
}

// unfed returns the inputs that neither --input nor --carry gives.
func (f *runFlags) unfed(j *job) []gerun.Input {
	return slices.DeleteFunc(feed.Unfed(j.program.Plan().Inputs, j.sources), func(input gerun.Input) bool { return f.carry.carriesTo(input.Name) })
}
