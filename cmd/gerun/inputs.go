package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/feed"
)

// inputFlags say what to feed.
type inputFlags struct {
	inputs   []string
	pictures feed.PictureOptions
	tables   feed.TableOptions
	// inBatches leaves the sources unread, for whoever cuts them into rows.
	inBatches bool
}

func (f *inputFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.inputs, "input", nil,
		"an input: `[NAME=]FILE` of .npy, .npz, .json, .csv, .tsv, .bin, .pb, .png or .jpg, or [NAME=]JSON; repeat for more")
	f.registerTables(flags)
	f.registerPictures(flags)
}

func (f *inputFlags) registerTables(flags *pflag.FlagSet) {
	f.tables.Columns = map[string][]string{}
	flags.Func("columns", "take an input from these columns of a table, in order: `[NAME=]A,B,...`; repeat for more", func(flag string) error {
		name, list := cutName(flag)
		for column := range strings.SplitSeq(list, ",") {
			if strings.TrimSpace(column) == "" {
				return errors.New("write the columns' names, with commas between them")
			}
			f.tables.Columns[name] = append(f.tables.Columns[name], strings.TrimSpace(column))
		}
		return nil
	})
	flags.Func("header", "whether a table's first line names its columns, `yes|no` (default: yes, unless it is numbers)", func(flag string) error {
		if flag != "yes" && flag != "no" {
			return errors.New("write yes or no")
		}
		f.tables.Header = new(flag == "yes")
		return nil
	})
	flags.BoolVar(&f.tables.DecimalComma, "decimal-comma", false, "read a table's numbers as 1,5 instead of 1.5")
}

func (f *inputFlags) registerPictures(flags *pflag.FlagSet) {
	flags.Func("scale", "multiply a picture's samples, 0 to 255, by this `FACTOR` (default: 1/255 for floats, 1 for integers)", func(flag string) (err error) {
		f.pictures.Scale, err = parseFactor(flag)
		return err
	})
	flags.Func("mean", "then subtract these `VALUES`: one, or one for each channel, as in 0.485,0.456,0.406", func(flag string) (err error) {
		f.pictures.Mean, err = parseNumbers(flag)
		return err
	})
	flags.Func("std", "then divide by these `VALUES`: one, or one for each channel", func(flag string) (err error) {
		f.pictures.Deviation, err = parseNumbers(flag)
		if slices.Contains(f.pictures.Deviation, 0) {
			return errors.New("cannot divide by zero")
		}
		return err
	})
	flags.BoolVar(&f.pictures.BGR, "bgr", false, "order a picture's channels blue, green, red, as OpenCV does")
	flags.Func("image-size", "resize a picture to `WIDTHxHEIGHT`, where the model leaves that free (default: its own size)", func(flag string) error {
		width, height, _ := strings.Cut(strings.ToLower(flag), "x")
		var widthErr, heightErr error
		f.pictures.Width, widthErr = strconv.Atoi(width)
		f.pictures.Height, heightErr = strconv.Atoi(height)
		if widthErr != nil || heightErr != nil || f.pictures.Width < 1 || f.pictures.Height < 1 {
			return errors.New("write a size such as 640x480")
		}
		return nil
	})
}

func parseNumbers(flag string) ([]float64, error) {
	var numbers []float64
	for field := range strings.SplitSeq(strings.Trim(flag, "[]() "), ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return nil, fmt.Errorf("%q is not a number", field)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}

func parseFactor(flag string) (float64, error) {
	terms, err := parseNumbers(strings.Replace(flag, "/", ",", 1))
	if err != nil || strings.Contains(flag, ",") || slices.Contains(terms, 0) {
		return 0, errors.New("write a number other than zero, or a fraction such as 1/255")
	}
	return terms[0] / append(terms, 1)[1], nil
}

// parsedInputs is the values of --input, between reading a model and having its program.
type parsedInputs struct {
	sources  []*feed.Source
	declared []gerun.Input
}

// parse opens the inputs, to learn their names.
func (f *inputFlags) parse(model *gerun.Model, limits limit.Limits, c console) (*parsedInputs, error) {
	parser := feed.Parser{Limits: limits, Pictures: f.pictures, Tables: f.tables, Inputs: model.Inputs(), Lazy: f.inBatches}
	parser.Pictures.Format = model.Format()
	parser.Pictures.Guessed = func(how string) { c.say("%s", how) }
	p := &parsedInputs{declared: model.Inputs()}
	for _, flag := range f.inputs {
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
		if feeds[s.Name], err = s.Read(); err != nil {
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
