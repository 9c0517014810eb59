package main

import (
	"context"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/remote"
)

type workerFlags struct {
	listen     addressFlag
	tls        tlsFlag
	cacheBytes int64
	device     deviceFlags
	limits     limit.Limits
}

func workerCommand(c console) *cobra.Command {
	f := workerFlags{listen: "127.0.0.1:7000"}
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run the batches and stages that other processes send with --workers",
		Example: `  gerun worker --listen 127.0.0.1:7000 --threads 4
  gerun worker --listen 0.0.0.0:7000 --tls-dir certs`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command.Context(), c) },
	}
	flags := command.Flags()
	flags.Var(&f.listen, "listen", "wait for drivers at `[HOST:]PORT`, on loopback if no host is given")
	f.tls.register(flags)
	flags.Var((*bytesFlag)(&f.cacheBytes), "cache-bytes", "keep at most so many `BYTES` of models, in temporary files (default 32GiB)")
	f.device.register(flags)
	registerLimits(flags, &f.limits)
	return command
}

func (f *workerFlags) run(ctx context.Context, c console) error {
	if err := checkLimits(f.limits); err != nil {
		return err
	}
	options, err := f.tls.options()
	if err != nil {
		return err
	}
	device, err := f.device.open()
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(c.stderr, nil))
	options = append(options, remote.On(device), remote.WithLimits(gerun.Limits(f.limits)), remote.WithLog(log))
	if f.device.given("cache-bytes") {
		options = append(options, remote.CacheBytes(f.cacheBytes))
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	worker, err := remote.Listen(ctx, string(f.listen), options...)
	if err != nil {
		return suggestTLS(err)
	}
	defer worker.Close()
	log.Info("listening", "address", worker.Address(), "tls", f.tls != "")
	<-ctx.Done()
	return nil
}
