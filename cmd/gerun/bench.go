package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/bench"
)

type benchFlags struct {
	sessionFlags
	bench.Options
	json bool
}

func benchCommand() *cobra.Command {
	var f benchFlags
	command := &cobra.Command{
		Use:     "bench MODEL",
		Short:   "Time a model's steps",
		Example: "  gerun bench model.pb --input inputs.npz --output y --duration 5s --threads 1",
		Args:    oneModel,
		RunE: func(command *cobra.Command, args []string) error {
			return f.run(command.Context(), args[0], command.OutOrStdout())
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.DurationVar(&f.Duration, "duration", 0, "how long to measure (default 1s, unless --runs is given)")
	flags.IntVar(&f.Runs, "runs", 0, "stop after `N` timed runs")
	flags.IntVar(&f.Warmup, "warmup", 3, "`N` runs before the timed ones")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return command
}

func (f *benchFlags) run(ctx context.Context, file string, stdout io.Writer) error {
	if f.Duration < 0 || f.Runs < 0 || f.Warmup < 0 {
		return usagef("--duration, --runs and --warmup cannot be negative")
	}
	o, err := f.open(ctx, file)
	if err != nil {
		return err
	}
	defer o.program.Close()
	result, err := bench.Run(ctx, o.session, o.feeds, f.Options)
	if err != nil {
		return err
	}
	if f.json {
		return json.NewEncoder(stdout).Encode(result)
	}
	l := result.Latency
	_, err = fmt.Fprintf(stdout, "%d runs, in ms: p50 %.4g  p90 %.4g  p99 %.4g  mean %.4g\n", result.Runs, l.P50, l.P90, l.P99, l.Mean)
	return err
}
