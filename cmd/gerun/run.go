package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
)

type runFlags struct {
	sessionFlags
	steps               string
	save, saveVariables string
}

func runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run MODEL",
		Short: "Run a model once, or for many steps",
		Example: `  gerun run model.pb --input x=image.npy --output probabilities
  gerun run train.pb --init init --target train --output loss --steps all --save-variables trained.npz`,
		Args: oneModel,
		RunE: func(command *cobra.Command, args []string) error {
			return f.run(command.Context(), args[0], command.OutOrStdout())
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.StringVar(&f.steps, "steps", "", "run `N` steps, or \"all\": until the model's iterator ends")
	flags.StringVar(&f.save, "save", "", "write the outputs to an .npz `FILE` instead of printing them")
	flags.StringVar(&f.saveVariables, "save-variables", "", "write the variables' final values to an .npz `FILE`")
	return command
}

const allSteps = math.MaxInt

func (f *runFlags) stepCount() (int, error) {
	switch f.steps {
	case "":
		return 1, nil
	case "all":
		return allSteps, nil
	}
	count, err := strconv.Atoi(f.steps)
	if err != nil || count < 0 {
		return 0, usagef("--steps takes a count or \"all\", not %q", f.steps)
	}
	return count, nil
}

func (f *runFlags) run(ctx context.Context, file string, stdout io.Writer) error {
	count, err := f.stepCount()
	if err != nil {
		return err
	}
	if f.save != "" && filepath.Clean(f.save) == filepath.Clean(f.saveVariables) {
		return usagef("--save and --save-variables name the same file")
	}
	o, err := f.open(ctx, file)
	if err != nil {
		return err
	}
	defer o.program.Close()
	if count == allSteps && !o.program.Plan().Ends {
		return usagef("--steps all would never end, since these outputs and targets read no iterator; give a count")
	}
	outputs, err := createArchive(f.save)
	if err != nil {
		return err
	}
	defer outputs.discard()
	variables, err := createArchive(f.saveVariables)
	if err != nil {
		return err
	}
	defer variables.discard()

	if err := f.runSteps(ctx, o, count, outputs, stdout); err != nil {
		return err
	}
	if variables != nil {
		values := o.session.Variables()
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if err := variables.add(name, values[name]); err != nil {
				return err
			}
		}
	}
	return errors.Join(outputs.commit(), variables.commit())
}

func (f *runFlags) runSteps(ctx context.Context, o *opened, count int, outputs *archive, stdout io.Writer) error {
	if err := o.session.Initialise(ctx, o.feeds); err != nil {
		return err
	}
	for step := range count {
		results, err := o.session.Run(ctx, o.feeds)
		prefix := ""
		if f.steps != "" {
			if errors.Is(err, gerun.ErrEndOfSequence) {
				return nil
			}
			if prefix = strconv.Itoa(step) + "/"; err != nil {
				err = fmt.Errorf("step %d: %w", step, err)
			}
		}
		if err == nil {
			err = report(results, prefix, outputs, stdout)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// report saves one step's outputs, or else prints them. An output that is named twice counts once.
func report(results gerun.Results, prefix string, outputs *archive, stdout io.Writer) error {
	const sampled = 10
	for name, t := range results.All() {
		var err error
		switch {
		case t != results.Get(name):
		case outputs != nil:
			err = outputs.add(prefix+name, t)
		default:
			_, err = fmt.Fprintf(stdout, "%s  %s  %s\n", printable(prefix+name), t, t.Sample(sampled))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printable quotes a name from a model if it could drive the terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
