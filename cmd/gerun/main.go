// Gerun runs TensorFlow and ONNX models.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/internal/quote"
)

const (
	statusFailure = 1
	statusUsage   = 2
	// statusInterrupted is what a shell gives a program that Ctrl-C has killed.
	statusInterrupted = 130
)

func main() { os.Exit(execute(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) }

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "gerun",
		Short: "Run TensorFlow and ONNX models, in pure Go",
		Example: `  gerun inspect model.onnx
  gerun run model.onnx --input photo.jpg --top 5
  gerun bench model.onnx
  source <(gerun completion bash)`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), benchCommand(), inspectCommand(), compileCommand(), testCommand())
	completeFlags(root)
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
	fmt.Fprintf(stderr, "gerun: %s\n", quote.Lines(err.Error()))
	if errors.Is(err, errInterrupted) {
		return statusInterrupted
	}
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
		return statusUsage
	}
	return statusFailure
}

// version is the module's, which Go derives from the commit, and the platform.
func version() string {
	module := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// completeFlags has shell completion offer the values of the flags that take one of a few.
func completeFlags(root *cobra.Command) {
	choices := map[string][]string{
		"on-error": {"stop", "skip"}, "steps": {"all"}, "output-format": {"NCHW", "NHWC", "NC1HWC0"},
		"output-type": {"float16", "float32", "float64", "int32", "int64", "uint8"},
	}
	for _, command := range root.Commands() {
		for flag, values := range choices {
			// The only error is that the command has no such flag.
			_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		}
	}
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
