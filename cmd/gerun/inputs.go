package main

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/picture"
)

// inputFlags say what to feed.
type inputFlags struct {
	inputs   []string
	pictures picture.Options
	sounds   feed.SoundOptions
	tables   feed.TableOptions
	// inBatches leaves the sources unread, for whoever cuts them into rows.
	inBatches bool
	// folder is the one of the inputs that gives the rows, and so is no source.
	folder string
}

func (f *inputFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.inputs, "input", nil,
		"an input: `[NAME=]FILE` of .npy, .npz, .json, .csv, .tsv, .bin, .pb or .wav, a picture, a folder, or [NAME=]JSON; repeat for more")
	f.registerTables(flags)
	f.registerPictures(flags)
	f.registerFit(flags)
	f.registerSounds(flags)
}

// parsedInputs is the values of --input, between reading a model and having its program.
type parsedInputs struct {
	sources  []*feed.Source
	declared []gerun.Input
}

func (f *inputFlags) parser(model *gerun.Model, limits limit.Limits, c console) feed.Parser {
	parser := feed.Parser{Limits: limits, Pictures: f.pictures, Sounds: f.sounds, Tables: f.tables, Inputs: model.Inputs(), Lazy: f.inBatches}
	parser.Pictures.Format = model.Format()
	parser.Guessed = func(how string) { c.say("%s", how) }
	return parser
}

// parse opens the inputs, to learn their names.
func (f *inputFlags) parse(model *gerun.Model, limits limit.Limits, c console) (*parsedInputs, error) {
	if err := f.checkFormats(); err != nil {
		return nil, err
	}
	parser := f.parser(model, limits, c)
	p := &parsedInputs{declared: model.Inputs()}
	for _, flag := range f.inputs {
		if f.folder != "" && flag == f.folder {
			continue
		}
		sources, err := parser.Parse(flag)
		if err != nil {
			return nil, err
		}
		p.sources = append(p.sources, sources...)
	}
	names := p.names()
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return nil, usagef("input %q is given twice", names[i])
		}
	}
	return p, nil
}

// names returns those that the user gave, in order.
func (p *parsedInputs) names() []string {
	var names []string
	for _, s := range p.sources {
		if s.Name != "" {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return names
}

// read fits the inputs to the program.
func (f *inputFlags) read(p *parsedInputs, program *gerun.Program) (gerun.Feeds, error) {
	if err := feed.Assign(p.sources, program.Plan().Inputs, p.declared); err != nil {
		return nil, usageError{err}
	}
	if f.inBatches {
		return gerun.Feeds{}, nil
	}
	return readAll(p.sources)
}

func readAll(sources []*feed.Source) (gerun.Feeds, error) {
	feeds := gerun.Feeds{}
	for _, s := range sources {
		var err error
		feeds[s.Name], err = s.Read()
		if err != nil {
			return nil, err
		}
	}
	return feeds, nil
}

func readArchive(file string, maxBytes int64) (gerun.Feeds, error) {
	arrays, err := feed.ReadArchive(file, maxBytes)
	return arrays, inFile(file, err)
}

func inFile(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file, err)
}
