package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/explain"
)

type compileFlags struct {
	modelFlags
	shapes shapeFlag
	dump   explain.Dump
	json   bool
}

func compileCommand(c console) *cobra.Command {
	var f compileFlags
	command := &cobra.Command{
		Use:   "compile MODEL",
		Short: "Show what each pass does to a model, and its plan, without running it",
		Example: `  gerun compile model.onnx --shape image=1,3,224,224
  gerun compile model.pb --output logits --dump passes
  gerun compile model.onnx --disable-pass FuseLinear --json`,
		Args: oneModel,
	}
	flags := command.Flags()
	f.register(flags)
	f.shapes.register(flags)
	flags.StringVar(&f.dump.Dir, "dump", "", "write the graph after each pass to `DIR`, as text and as DOT, and then the plan")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return define(command, c, f.run)
}

func (f *compileFlags) run(ctx context.Context, in invocation) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	model, err := f.load(in.args[0])
	if err != nil {
		return err
	}
	shapes, err := f.shapes.resolve(model.Inputs())
	if err != nil {
		return err
	}
	for name, shape := range shapes {
		options = append(options, gerun.InputShape(name, shape...))
	}
	var log explain.Log
	options = append(options, gerun.ObservePasses(log.Observe))
	if f.dump.Dir != "" {
		options = append(options, gerun.ObservePasses(f.dump.Observe))
	}
	program, err := model.Compile(ctx, options...)
	if err != nil {
		return err
	}
	defer program.Close()
	if f.dump.Dir != "" {
		if err := f.dump.WritePlan(program.Plan()); err != nil {
			return err
		}
	}
	plan := log.DescribePlan(program.Plan())
	both := struct {
		Passes []explain.Pass `json:"passes"`
		explain.Plan
	}{log.Passes, plan}
	return in.report(f.json, both, func(w io.Writer) {
		printPasses(w, log.Passes)
		printPlan(w, plan)
	})
}

func printPasses(w io.Writer, passes []explain.Pass) {
	fmt.Fprintln(w, "pass\t      ms\t nodes\t  added\tremoved\tchanged\tmain changes")
	count := func(n int) string {
		if n == 0 {
			return "      ."
		}
		return fmt.Sprintf("%7d", n)
	}
	for _, p := range passes {
		fmt.Fprintf(w, "%s\t%8.2f\t%6d\t%s\t%s\t%s\t%s\n", p.Name, p.Milliseconds, p.Nodes, count(p.Added), count(p.Removed), count(p.Changed), p.MainOps())
	}
}

func printPlan(w io.Writer, plan explain.Plan) {
	const mostEvents = 12
	fmt.Fprintf(w, "\nStreams: %d\n", len(plan.Streams))
	for _, s := range plan.Streams {
		fmt.Fprintf(w, "  %s\t%s\ttasks: %d\tkernels: %d\n", quote.Line(s.Name), s.Kind, s.Tasks, s.Kernels)
	}
	fmt.Fprintf(w, "Events: %d\n", len(plan.Events))
	for _, e := range plan.Events[:min(len(plan.Events), mostEvents)] {
		fmt.Fprintf(w, "  %s -> %s\t%s\n", quote.Line(e.From), quote.Line(e.To), quote.Line(e.Name))
	}
	if more := len(plan.Events) - mostEvents; more > 0 {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", more)
	}
	m := plan.Memory
	fmt.Fprintf(w, "Copies: %d\nMerges: %d\nConstants: %s\n", plan.Copies, plan.Merges, humanize.IBytes(uint64(m.ConstantBytes)))
	fmt.Fprintf(w, "Peak memory: about %s", humanize.IBytes(uint64(m.PeakBytes)))
	if m.Unsized > 0 {
		fmt.Fprintf(w, ", besides %d tensors whose shapes are known only in a run; --shape fixes an input's", m.Unsized)
	}
	fmt.Fprintln(w)
}
