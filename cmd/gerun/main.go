// Gerun runs TensorFlow and ONNX models.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

const (
	statusFailure = 1
	statusUsage   = 2
)

func main() { os.Exit(execute(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) }

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "gerun",
		Short:         "Run TensorFlow and ONNX models, in pure Go",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), benchCommand(), testCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintf(stderr, "gerun: %v\n", err)
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
		return statusUsage
	}
	return statusFailure
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func oneModel(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usagef("give one model, not %d arguments", len(args))
	}
	return nil
}
