package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/serve"
)

// keyVariable holds the server's key. It is no flag, since other users can read a command line.
const keyVariable = "GERUN_API_KEY"

type serveFlags struct {
	modelFlags
	listenFlags
	carry       carryFlag
	bounds      serve.Limits
	keyFile     string
	noKey       bool
	logLevel    slog.Level
	reloadEvery time.Duration
}

func serveCommand(c console) *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve PATH",
		Short: "Serve a model, or a folder of them, to the clients of Triton, KServe and OpenAI",
		Example: `  gerun serve model.onnx
  gerun serve models --listen 127.0.0.1:8000 --grpc-listen 127.0.0.1:8001`,
		Args: oneModel,
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), args[0], c) },
	}
	flags := command.Flags()
	f.listenFlags.register(flags)
	flags.StringVar(&f.keyFile, "key-file", "", "require the key in this `FILE` as a bearer token (default: the variable "+keyVariable+")")
	flags.BoolVar(&f.noKey, "no-key", false, "serve an address other than loopback to anyone who can reach it")
	flags.Var((*bytesFlag)(&f.bounds.BodyBytes), "max-body", "refuse a request of more `BYTES` (default 64MiB)")
	flags.IntVar(&f.bounds.Requests, "max-requests", 0, "refuse a request while `N` are under way (default 256)")
	flags.IntVar(&f.bounds.BatchRows, "max-batch", 0, "merge waiting requests into runs of up to `N` rows; 1 merges none (default 32)")
	flags.IntVar(&f.bounds.Sequences, "max-sequences", 0, "keep at most `N` sequences open (default 1024)")
	flags.DurationVar(&f.bounds.SequenceIdle, "sequence-idle", 0, "end a sequence after this `DURATION` without a request (default 1m)")
	flags.DurationVar(&f.bounds.Timeout, "request-timeout", 0, "give up on a request after this `DURATION` (default 5m)")
	flags.DurationVar(&f.reloadEvery, "reload-every", time.Second, "look for changed models at this `INTERVAL`; 0 never does")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "log from this `LEVEL` up: debug, which has every request, info, warn or error")
	f.carry.register(flags)
	f.modelFlags.register(flags)
	return command
}

func (f *serveFlags) run(ctx context.Context, path string, c console) error {
	key, err := f.readKey()
	if err != nil {
		return err
	}
	if err := f.check(key != "" || f.noKey); err != nil {
		return err
	}
	f.extra = f.carry.options(f.outputs)
	device, options, err := f.deviceAndOptions()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	log := slog.New(slog.NewJSONHandler(c.stderr, &slog.HandlerOptions{Level: f.logLevel}))
	server, err := serve.New(ctx, path,
		serve.On(device), serve.WithKey(key), serve.WithLimits(f.bounds), serve.WithLog(log), serve.ReloadEvery(f.reloadEvery),
		serve.ModelOptions(func(string) ([]gerun.LoadOption, []gerun.Option) { return f.loadOptions(), options }))
	if err != nil {
		return err
	}
	defer server.Close()
	return f.listenAndServe(ctx, server, log)
}

func (f *serveFlags) readKey() (string, error) {
	if f.keyFile == "" {
		return strings.TrimSpace(os.Getenv(keyVariable)), nil
	}
	content, err := os.ReadFile(f.keyFile)
	if err == nil {
		content, err = textfile.Decode(content)
	}
	if words := strings.Fields(string(content)); err == nil && len(words) == 1 {
		return words[0], nil
	}
	return "", fmt.Errorf("--key-file: %w", cmp.Or(err, errors.New("the file must hold one key, without spaces")))
}
