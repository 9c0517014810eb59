package feed

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/tensor"
)

// Assign tells each source what its input takes. A source without a name goes to the one needed input that is left.
// Declared are the model's other inputs, which an init node may read.
func Assign(sources []*Source, needed, declared []gerun.Input) error {
	for _, s := range sources {
		if s.Name == "" {
			input, err := InputFor("", s.origin, Unfed(needed, sources))
			if err != nil {
				return err
			}
			s.Name = input.Name
		}
		all := slices.Concat(needed, declared)
		if at := slices.IndexFunc(all, func(input gerun.Input) bool { return input.Name == s.Name }); at >= 0 {
			s.Desc = all[at].Desc
		}
	}
	return nil
}

// InputFor returns the input that a file is for: the named one, or without a name the only one that needs a value.
func InputFor(name, file string, unfed []gerun.Input) (gerun.Input, error) {
	left := likeliest(unfed)
	at := slices.IndexFunc(unfed, func(input gerun.Input) bool { return input.Name == name })
	switch {
	case at >= 0:
		return unfed[at], nil
	case name != "":
		return gerun.Input{}, fmt.Errorf("%s is for %q, which is not an input that needs a value", file, name)
	case len(left) == 1:
		return left[0], nil
	case len(left) == 0:
		return gerun.Input{}, fmt.Errorf("no input is left for %s", file)
	default:
		return gerun.Input{}, fmt.Errorf("say which input %s is for, with NAME=. The model needs:%s", file, listFlags(left))
	}
}

// Unfed returns the inputs that no source is for.
func Unfed(inputs []gerun.Input, sources []*Source) []gerun.Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(input gerun.Input) bool {
		return slices.ContainsFunc(sources, func(s *Source) bool { return s.Name == input.Name })
	})
}

// required returns the inputs that have no default.
func required(inputs []gerun.Input) []gerun.Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(input gerun.Input) bool { return input.Optional })
}

// likeliest returns the inputs that a value without a name could be for: those that need one, or else all.
func likeliest(inputs []gerun.Input) []gerun.Input {
	if needy := required(inputs); len(needy) > 0 {
		return needy
	}
	return inputs
}

// Missing returns an error with the flags to type for the inputs that need a value, if there are any.
func Missing(unfed []gerun.Input) error {
	switch missing := required(unfed); len(missing) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("input %q needs a value, of %s: add %s", missing[0].Name, missing[0].Desc, exampleFlag(missing[0]))
	default:
		return errors.New("some inputs need a value. Add:" + listFlags(missing))
	}
}

func listFlags(inputs []gerun.Input) string {
	var list strings.Builder
	for _, input := range inputs {
		fmt.Fprintf(&list, "\n  %-40s # %s", exampleFlag(input), input.Desc)
	}
	return list.String() + "\nIn place of a file, JSON such as 40 or [1,2] will do."
}

// exampleFlag returns an --input that suits an input, quoted for a shell.
func exampleFlag(input gerun.Input) string {
	word := input.Name + "=" + example(input.Desc)
	return quote.Command("--input", word)
}

func example(d graph.Desc) string {
	const longestLiteral = 4
	element := "0"
	switch d.DType {
	case tensor.String:
		element = `"text"`
	case tensor.Bool:
		element = "false"
	}
	switch {
	case d.Rank() == 0:
		return element
	case d.Rank() == 1 && d.Dim(0) <= longestLiteral:
		return "[" + strings.Join(slices.Repeat([]string{element}, max(d.Dim(0), 1)), ",") + "]"
	case looksLikePicture(d):
		return "FILE.png"
	default:
		return "FILE.npy"
	}
}
