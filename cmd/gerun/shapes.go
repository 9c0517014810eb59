package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// shapeFlag is the values of --shape, by input. A shape without a name is under "".
type shapeFlag map[string]tensor.Shape

func (f *shapeFlag) register(flags *pflag.FlagSet) {
	flags.Var(f, "shape", "an input's whole shape, where the model leaves it free: `[NAME=]1,3,224,224`; repeat for more")
}

func (f *shapeFlag) String() string { return "" }
func (f *shapeFlag) Type() string   { return "shape" }

func (f *shapeFlag) Set(flag string) error {
	name, sizes := cutName(flag)
	if _, given := (*f)[name]; given {
		return errors.New("that input has a shape already")
	}
	shape := tensor.Shape{}
	// Python prints a shape of one dimension with a comma after it.
	sizes = strings.TrimSuffix(strings.Trim(sizes, "[]() "), ",")
	if sizes != "" {
		for field := range strings.SplitSeq(strings.ReplaceAll(sizes, "x", ","), ",") {
			size, err := strconv.Atoi(strings.TrimSpace(field))
			if err != nil || size < 0 {
				return fmt.Errorf("%q is not a size; write a shape as NAME=1,3,224,224", field)
			}
			shape = append(shape, size)
		}
	}
	if *f == nil {
		*f = shapeFlag{}
	}
	(*f)[name] = shape
	return nil
}

// resolve gives a shape without a name to the only input that needs a value.
func (f shapeFlag) resolve(inputs []streams.Input) (map[string]tensor.Shape, error) {
	shape, unnamed := f[""]
	if !unnamed {
		return f, nil
	}
	var needed []string
	for _, input := range inputs {
		if !input.Optional {
			needed = append(needed, input.Name)
		}
	}
	if len(needed) != 1 || f[needed[0]] != nil {
		return nil, usagef("--shape needs NAME= before it, to choose among the inputs %q", needed)
	}
	shapes := maps.Clone(f)
	delete(shapes, "")
	shapes[needed[0]] = shape
	return shapes, nil
}

// fixing returns the options with which compile --shape makes its plan, so that the same one is timed.
// It leaves out a shape that is given wrongly, for makeUp to explain.
func (f shapeFlag) fixing(inputs []streams.Input, fed []string) (options []gerun.Option) {
	shapes, _ := f.resolve(inputs)
	for _, input := range inputs {
		shape, given := shapes[input.Name]
		fits := !input.Desc.Ranked || slices.EqualFunc(input.Desc.Shape, shape, func(declared, size int) bool { return declared < 0 || declared == size })
		if given && fits && !slices.Contains(fed, input.Name) {
			options = append(options, gerun.InputShape(input.Name, shape...))
		}
	}
	return options
}

// makeUp adds a feed for each input that has none, and says so.
func (f shapeFlag) makeUp(o *opened, limits limit.Limits, c console) error {
	shapes, err := f.resolve(o.program.Plan().Inputs)
	if err != nil {
		return err
	}
	feeds, warnings, err := feed.MakeUp(o.program.Plan(), o.feeds, shapes, limits)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(feeds)) {
		if o.feeds[name] == nil {
			c.say("made up input %q, of %s", name, feeds[name])
		}
	}
	for _, warning := range warnings {
		c.say("warning: %s", warning)
	}
	o.feeds = feeds
	return nil
}
