// Gerun runs TensorFlow and ONNX models.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gerun/gerun/internal/base/quote"
)

const (
	statusFailure = 1
	statusUsage   = 2
	// statusSignal plus a signal's number is the status that a shell gives a program which that signal has killed.
	statusSignal = 128
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // a write then fails instead, and unfinished files are removed
	paceCollector()
	os.Exit(execute(context.Background(), os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}

func execute(ctx context.Context, args []string, c console) int {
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
	root.AddCommand(runCommand(c), benchCommand(c), simulateCommand(c), calibrateCommand(c), inspectCommand(c), compileCommand(c), testCommand(c))
	root.AddCommand(tokenizeCommand(c), embedCommand(c), generateCommand(c), serveCommand(c), workerCommand(c), certificatesCommand(c))
	completeFlags(root)
	root.SetArgs(args)
	// Cobra ignores a failure to print its help.
	var help bytes.Buffer
	root.SetOut(&help)
	root.SetErr(c.stderr)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		_, err = help.WriteTo(c.stdout)
	} else if !started {
		err = usageError{err}
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE): // as after "| head", which is nothing to complain of
		return statusSignal + int(syscall.SIGPIPE)
	}
	fmt.Fprintln(c.stderr, "gerun:", quote.Lines(err.Error()))
	if stopped, ok := errors.AsType[interruption](err); ok {
		return statusSignal + int(stopped.signal)
	}
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(c.stderr, "See '%s --help'.\n", command.CommandPath())
		return statusUsage
	}
	return statusFailure
}

// invocation is one use of a command.
type invocation struct {
	console
	args []string
	// given reports whether the command line has a flag.
	given func(flag string) bool
	flags *pflag.FlagSet
	stop  *stopper
}

// define gives a command its work, which ends at --timeout or at a signal.
func define(command *cobra.Command, c console, work func(context.Context, invocation) error) *cobra.Command {
	timeout := command.Flags().Duration("timeout", 0, "give up after this `DURATION`, such as 30s, and save no results")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *timeout < 0 {
			return usagef("--timeout cannot be negative")
		}
		return supervise(command.Context(), *timeout, c, func(ctx context.Context, stop *stopper) error {
			in := invocation{c, args, command.Flags().Changed, command.Flags(), stop}
			if err := in.files().check(); err != nil {
				return err
			}
			return work(ctx, in)
		})
	}
	return command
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
		"on-error": {"stop", "skip"}, "steps": {"all"}, "fit": {"stretch", "crop", "letterbox"}, "header": {"yes", "no"}, "rows-format": {"jsonl", "csv", "tsv"},
		"output-format": {"NCHW", "NHWC", "NC1HWC0"},
		"output-type":   {"float16", "float32", "float64", "int32", "int64", "uint8"},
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
