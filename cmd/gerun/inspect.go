package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/inspect"
	"github.com/gerun/gerun/internal/quote"
	"github.com/gerun/gerun/tensor"
)

type inspectFlags struct {
	modelFlags
	json bool
}

func inspectCommand() *cobra.Command {
	var f inspectFlags
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's inputs, outputs and ops, and how to run it",
		Example: `  gerun inspect model.onnx
  gerun inspect saved_model --signature predict
  gerun inspect frozen.pb --output logits --json`,
		Args: oneModel,
		RunE: func(command *cobra.Command, args []string) error { return f.run(command, args[0]) },
	}
	// Of the model's flags, only those that choose a part of it or bound its size matter here.
	all := new(cobra.Command).Flags()
	f.register(all)
	for _, name := range []string{"signature", "tags", "output", "target", "init", "max-tensor-bytes", "max-nodes", "max-nesting"} {
		command.Flags().AddFlag(all.Lookup(name))
	}
	command.Flags().BoolVar(&f.json, "json", false, "print one JSON object")
	return command
}

func (f *inspectFlags) run(command *cobra.Command, file string) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	model, err := f.load(file)
	if err != nil {
		return err
	}
	summary, err := model.Inspect(command.Context(), options...)
	if err != nil {
		return err
	}
	line := f.runLine(file, summary)
	if f.json {
		return json.NewEncoder(command.OutOrStdout()).Encode(struct {
			*gerun.Summary
			Run []string `json:"run,omitempty"`
		}{summary, line})
	}
	w := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
	printInterface(w, summary)
	printOps(w, summary)
	printNextStep(w, summary, line)
	return w.Flush()
}

// runLine returns the words of a command that runs the model, or nil if none can.
func (f *inspectFlags) runLine(file string, s *gerun.Summary) []string {
	if s.Problem != "" || slices.ContainsFunc(s.Unsupported, func(u inspect.Unsupported) bool { return u.Needed }) {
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
func inputExamples(inputs []inspect.Input) []string {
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

func printInterface(w io.Writer, s *gerun.Summary) {
	list := func(title string, names []string, described string) {
		if len(names) > 0 {
			fmt.Fprintln(w, title)
		}
		for _, name := range names {
			if fmt.Fprint(w, "  ", quote.Line(name)); name == described && len(names) > 1 {
				fmt.Fprint(w, " (described here)")
			}
			fmt.Fprintln(w)
		}
	}
	list("Tags", s.Tags, "")
	list("Signatures", s.Signatures, s.Signature)
	if len(s.Inputs) > 0 {
		fmt.Fprintln(w, "Inputs")
	}
	for _, input := range s.Inputs {
		note := ""
		if !input.Needed {
			note = " (these outputs do not need it)"
		} else if input.Optional {
			note = " (has a default)"
		}
		fmt.Fprintf(w, "  %s\t%s%s\n", quote.Line(input.Name), typeAndShape(input.Tensor), note)
	}
	if s.Guessed {
		fmt.Fprintln(w, "Likely outputs (the model declares none)")
	} else if len(s.Outputs) > 0 {
		fmt.Fprintln(w, "Outputs")
	}
	for _, output := range s.Outputs {
		fmt.Fprintf(w, "  %s\t%s\n", quote.Line(output.Name), typeAndShape(output))
	}
	list("Init nodes", s.Init, "")
}

func typeAndShape(t inspect.Tensor) string {
	if t.Shape == nil {
		return t.Type + "[...]"
	}
	return t.Type + tensor.Shape(t.Shape).String()
}

func printOps(w io.Writer, s *gerun.Summary) {
	const lineWidth = 100
	fmt.Fprintf(w, "\n%s parameters (%s) and %s nodes\n",
		humanize.Comma(s.Parameters), humanize.IBytes(uint64(s.ParameterBytes)), humanize.Comma(int64(s.Nodes)))
	line := ""
	for _, op := range slices.SortedFunc(maps.Keys(s.Ops), func(a, b string) int { return cmp.Or(cmp.Compare(s.Ops[b], s.Ops[a]), cmp.Compare(a, b)) }) {
		item := fmt.Sprintf("  %s ×%d", quote.Line(op), s.Ops[op])
		if line != "" && len(line)+len(item) > lineWidth {
			fmt.Fprintln(w, line)
			line = ""
		}
		line += item
	}
	fmt.Fprintln(w, line)
	if len(s.Unsupported) == 0 {
		fmt.Fprintln(w, "Every op is supported.")
		return
	}
	fmt.Fprintln(w, "\nUnsupported")
	for _, u := range s.Unsupported {
		need, nodes := "not needed", fmt.Sprintf("%q", u.Nodes[0])
		if u.Needed {
			need = "NEEDED"
		}
		if len(u.Nodes) > 1 {
			nodes += fmt.Sprintf(" and %d more", len(u.Nodes)-1)
		}
		fmt.Fprintf(w, "  %s\t%s\t%s: %s\n", quote.Line(u.Op), need, nodes, quote.Line(u.Reason))
	}
}

func printNextStep(w io.Writer, s *gerun.Summary, line []string) {
	switch {
	case s.Problem != "":
		fmt.Fprintf(w, "\nIt cannot run as it is: %s\n", quote.Line(s.Problem))
	case line == nil:
		fmt.Fprintln(w, "\nThese outputs need unsupported nodes. Choose others with --output, or give run those nodes' values with --input.")
	case slices.Contains(line, "--input"):
		fmt.Fprintf(w, "\nRun it with your own files. A PNG, a JPEG or a value such as [0.5,1] can stand for any .npy:\n  %s\n", quote.Command(line...))
	default:
		fmt.Fprintf(w, "\nRun it:\n  %s\n", quote.Command(line...))
	}
}
