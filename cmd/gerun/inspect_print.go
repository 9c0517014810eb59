package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/tensor"
)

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
		fmt.Fprintf(w, "  %s\t%s%s\n", quote.Line(input.Name), typeAndShape(input.TensorSummary), note)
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

func typeAndShape(t gerun.TensorSummary) string {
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
		fmt.Fprintf(w, "\nRun it with your own files. A picture, a WAV file, a CSV file or a value such as [0.5,1] can stand for any .npy:\n  %s\n", quote.Command(line...))
	default:
		fmt.Fprintf(w, "\nRun it:\n  %s\n", quote.Command(line...))
	}
}
