package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/internal/onnxsuite"
)

type testFlags struct {
	modelFlags
	tolerance onnxsuite.Tolerance
}

func testCommand() *cobra.Command {
	var f testFlags
	command := &cobra.Command{
		Use:   "test DIR...",
		Short: "Check models in ONNX's test layout against their expected outputs",
		Long: `Check each folder, at or below DIR, that holds a model.onnx and test_data_set_N folders of input_N.pb and output_N.pb.
Prints a line for each case that fails, and a summary. The status is 1 if any fails.`,
		Example: "  gerun test resnet50 --atol 1e-5",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return f.run(command.Context(), args, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	f.registerDevice(flags)
	flags.Float64Var(&f.tolerance.Relative, "rtol", onnxsuite.DefaultTolerance.Relative, "let a float be off by this `SHARE` of the expected one, plus --atol")
	flags.Float64Var(&f.tolerance.Absolute, "atol", onnxsuite.DefaultTolerance.Absolute, "let a float be off by this `AMOUNT`, plus --rtol")
	return command
}

func (f *testFlags) run(ctx context.Context, roots []string, stdout io.Writer) error {
	if valid := f.tolerance.Relative >= 0 && f.tolerance.Absolute >= 0; !valid {
		return usagef("a tolerance must be zero or more")
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	var folders []string
	for _, root := range roots {
		found, err := onnxsuite.Find(root)
		if err != nil {
			return err
		}
		folders = append(folders, found...)
	}
	runner, failed := onnxsuite.Runner{Tolerance: f.tolerance, Limits: f.limits, Options: options}, 0
	for _, folder := range folders {
		if err := runner.Run(ctx, folder); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failed++
			fmt.Fprintf(stdout, "FAIL %s: %s\n", folder, strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	if _, err := fmt.Fprintf(stdout, "%d of %d cases pass\n", len(folders)-failed, len(folders)); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d cases failed", failed, len(folders))
}
