package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/quote"
)

type inspectFlags struct {
	modelFlags
	json bool
}

func inspectCommand(c console) *cobra.Command {
	var f inspectFlags
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's inputs, outputs and ops, and how to run it",
		Example: `  gerun inspect model.onnx
  gerun inspect saved_model --signature predict
  gerun inspect frozen.pb --output logits --json`,
		Args: oneModel,
	}
	// Of the model's flags, only those that bear on reading it or choose a part of it matter here.
	all := new(pflag.FlagSet)
	f.register(all)
	for _, name := range []string{"signature", "tags", "allow-read", "output", "target", "init", "max-tensor-bytes", "max-nodes", "max-nesting"} {
		command.Flags().AddFlag(all.Lookup(name))
	}
	command.Flags().BoolVar(&f.json, "json", false, "print one JSON object")
	return define(command, c, f.run)
}

func (f *inspectFlags) run(ctx context.Context, in invocation) error {
	file := in.args[0]
	options, err := f.options()
	if err != nil {
		return err
	}
	model, err := f.load(file)
	if err != nil {
		return err
	}
	summary, err := model.Inspect(ctx, options...)
	if err != nil {
		return err
	}
	line := f.runLine(file, summary)
	train, err := f.trainLine(ctx, file, model, summary)
	if err != nil {
		return err
	}
	both := struct {
		*gerun.Summary
		Run   []string `json:"run,omitempty"`
		Train []string `json:"train,omitempty"`
	}{summary, line, train}
	return in.report(f.json, both, func(w io.Writer) {
		printInterface(w, summary)
		printOps(w, summary)
		printNextStep(w, summary, line)
		if train != nil {
			fmt.Fprintf(w, "\nTrain it:\n  %s\n", quote.Command(train...))
		}
	})
}

// trainLine returns the words of a command that trains the model and keeps the result, or nil if none can.
func (f *inspectFlags) trainLine(ctx context.Context, file string, model *gerun.Model, s *gerun.Summary) ([]string, error) {
	if s.TrainingTarget == "" || len(f.targets) > 0 {
		return nil, nil
	}
	training := *f
	training.targets, training.outputs = []string{s.TrainingTarget}, nil
	for _, output := range s.Outputs {
		training.outputs = append(training.outputs, output.Name)
	}
	s, err := model.Inspect(ctx, gerun.Targets(training.targets...), gerun.Outputs(training.outputs...), gerun.Init(f.init...))
	if err != nil {
		return nil, err
	}
	words := training.runLine(file, s)
	if words == nil {
		return nil, nil
	}
	return append(words, "--steps", "100", "--last", "--save-variables", "trained.npz"), nil
}

// runLine returns the words of a command that runs the model, or nil if none can.
func (f *inspectFlags) runLine(file string, s *gerun.Summary) []string {
	if s.Problem != "" || slices.ContainsFunc(s.Unsupported, func(u gerun.UnsupportedOp) bool { return u.Needed }) {
		return nil
	}
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	words := []string{"gerun", "run", file}
	add := func(flag string, values ...string) {
		for _, value := range values {
			words = append(words, flag, value)
		}
	}
	add("--allow-read", f.allowRead...)
	raise := func(flag string, value, usual int64) {
		if value > usual {
			add(flag, strconv.FormatInt(value, 10))
		}
	}
	raise("--max-tensor-bytes", f.limits.TensorBytes, limit.Default.TensorBytes)
	raise("--max-nodes", int64(f.limits.Nodes), int64(limit.Default.Nodes))
	raise("--max-nesting", int64(f.limits.Nesting), int64(limit.Default.Nesting))
	add("--tags", f.tags...)
	if f.signature != "" {
		add("--signature", f.signature)
	}
	add("--init", s.Init...)
	add("--input", inputExamples(s.Inputs)...)
	add("--target", f.targets...)
	if s.Guessed || len(f.outputs) > 0 {
		for _, output := range s.Outputs {
			add("--output", output.Name)
		}
	}
	return words
}

var unfitForFileName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// inputExamples gives each input that needs a value a file, named after it.
func inputExamples(inputs []gerun.InputSummary) []string {
	const longestStem = 40
	var examples []string
	taken := map[string]bool{}
	for _, input := range inputs {
		if input.Optional || !input.Needed {
			continue
		}
		if strings.ContainsAny(input.Name, "=\x00") { // --input NAME=FILE cannot spell it
			return []string{"inputs.npz"}
		}
		stem := cmp.Or(strings.Trim(unfitForFileName.ReplaceAllString(input.Name, "_"), "_"), "input")
		stem = stem[max(len(stem)-longestStem, 0):]
		for taken[strings.ToLower(stem)] {
			stem += "_"
		}
		taken[strings.ToLower(stem)] = true
		examples = append(examples, input.Name+"="+stem+".npy")
	}
	return examples
}
