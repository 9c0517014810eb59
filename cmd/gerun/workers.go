package main

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun/remote"
	"github.com/gerun/gerun/streams"
)

// workersFlags have a command's steps run in other processes.
type workersFlags struct {
	addresses []string
	tls       tlsFlag
	patience  time.Duration
	replies   string
	cluster   *remote.Cluster // nil without --workers
}

func (f *workersFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.addresses, "workers", nil, "run the steps on 'gerun worker' processes at `HOST:PORT,...`; a name may resolve to many")
	f.tls.register(flags)
	flags.DurationVar(&f.patience, "worker-timeout", 5*time.Second, "take a worker as lost once it has been silent for this `DURATION`")
	flags.StringVar(&f.replies, "driver-listen", "", "where the workers reach this process: `[HOST:]PORT` (default: a free port, on its way to them)")
}

// connect reaches the workers, if any are named. The connections last until the command ends.
func (f *workersFlags) connect(ctx context.Context, in invocation) error {
	if !in.given("workers") {
		for _, flag := range []string{"tls-dir", "worker-timeout", "driver-listen"} {
			if in.given(flag) {
				return usagef("--%s needs --workers", flag)
			}
		}
		return nil
	}
	addresses, err := f.parseAddresses()
	if err != nil {
		return err
	}
	options, err := f.tls.options()
	if err != nil {
		return err
	}
	if f.replies != "" && !strings.Contains(f.replies, ":") {
		f.replies = ":" + f.replies
	}
	options = append(options, remote.Patience(f.patience), remote.RepliesAt(f.replies), remote.WithLog(slog.New(sayingHandler{in.console})))
	if f.cluster, err = remote.Connect(ctx, addresses, options...); err != nil {
		return suggestTLS(err)
	}
	context.AfterFunc(ctx, f.cluster.Close)
	return nil
}

func (f *workersFlags) parseAddresses() (addresses []string, err error) {
	for _, typed := range strings.Fields(strings.Join(f.addresses, " ")) {
		var address addressFlag
		if err := address.Set(typed); err != nil {
			return nil, usagef("--workers: %q: %w", typed, err)
		}
		addresses = append(addresses, string(address))
	}
	if len(addresses) == 0 {
		return nil, usagef("--workers names no worker")
	}
	return addresses, nil
}

func (f *workersFlags) newDevice(spec streams.DeviceSpec) (*streams.Device, error) {
	if f.cluster == nil {
		return streams.NewDevice(spec)
	}
	return f.cluster.Device(spec)
}

// sayingHandler prints a log's messages as the command prints its own.
type sayingHandler struct{ console }

func (sayingHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h sayingHandler) WithAttrs([]slog.Attr) slog.Handler     { return h }
func (h sayingHandler) WithGroup(string) slog.Handler          { return h }

func (h sayingHandler) Handle(_ context.Context, record slog.Record) error {
	h.say("%s", record.Message)
	return nil
}
