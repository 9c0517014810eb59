package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/cli/onnxsuite"
)

type testFlags struct {
	modelFlags
	tolerance compare.Tolerance
	json      bool
}

func testCommand(c console) *cobra.Command {
	var f testFlags
	command := &cobra.Command{
		Use:   "test DIR...",
		Short: "Check models against their expected outputs",
		Long: `Check each folder, at or below DIR, that holds a model.onnx and test_data_set_N folders of input_N.pb and output_N.pb,
or a case.json that describes a run of a TensorFlow or ONNX model.
Prints a line for each case that fails, and a summary. The status is 1 if any fails.`,
		Example: "  gerun test resnet50 --atol 1e-5\n  gerun test models --json > report.json",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := command.Flags()
	f.registerDevice(flags)
	registerTolerance(flags, &f.tolerance, onnxsuite.DefaultTolerance)
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return define(command, c, f.run)
}

func (f *testFlags) run(ctx context.Context, in invocation) error {
	if err := checkTolerance(f.tolerance); err != nil {
		return err
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	var folders []string
	for _, root := range in.args {
		found, err := onnxsuite.Find(root)
		if err != nil {
			return err
		}
		folders = append(folders, found...)
	}
	runner := onnxsuite.Runner{Tolerance: f.tolerance, Limits: f.limits, Options: options}
	report := testReport{Cases: len(folders), Failures: []testFailure{}}
	for _, folder := range folders {
		if onnxsuite.Described(folder) {
			err = f.runDescribed(ctx, in, folder)
		} else {
			err = runner.Run(ctx, folder)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			report.Passed++
		case f.json:
			report.Failures = append(report.Failures, testFailure{folder, err.Error()})
		default:
			fmt.Fprintf(in.stdout, "FAIL %s: %s\n", quote.Line(folder), quote.Line(strings.ReplaceAll(err.Error(), "\n", "; ")))
		}
	}
	err = in.report(f.json, report, func(w io.Writer) { fmt.Fprintf(w, "%d of %d cases pass\n", report.Passed, report.Cases) })
	if err != nil || report.Passed == report.Cases {
		return err
	}
	return fmt.Errorf("%d of %d cases failed", report.Cases-report.Passed, report.Cases)
}

type testReport struct {
	Cases    int           `json:"cases"`
	Passed   int           `json:"passed"`
	Failures []testFailure `json:"failures"`
}

type testFailure struct {
	Folder string `json:"folder"`
	Error  string `json:"error"`
}
