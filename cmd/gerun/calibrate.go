package main

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/internal/calibrate"
	"github.com/gerun/gerun/streams"
)

type calibrateFlags struct {
	host     streams.DeviceSpec
	duration time.Duration
	save     outputFile
}

func calibrateCommand(c console) *cobra.Command {
	var f calibrateFlags
	command := &cobra.Command{
		Use:   "calibrate",
		Short: "Measure this machine, and describe it as a device for simulate",
		Example: `  gerun calibrate > here.json
  gerun simulate model.onnx --device here.json`,
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.IntVar(&f.host.Cores, "threads", 0, "measure `N` cores (default: all of this machine's)")
	flags.BoolVar(&f.host.NoSpin, "no-spin", false, "park idle cores at once, for a shared host")
	flags.DurationVar(&f.duration, "duration", 4*time.Second, "measure for this `DURATION`")
	flags.StringVar(&f.save.path, "save", "", "write the description to `FILE` instead of printing it")
	flags.Bool("json", true, "print one JSON object, as it always does")
	return define(command, c, f.run)
}

func (f *calibrateFlags) run(ctx context.Context, in invocation) error {
	if f.duration <= 0 {
		return usagef("--duration must be above zero")
	}
	host, err := streams.NewDevice(f.host)
	if err != nil {
		return usageError{err}
	}
	if err := f.save.create(); err != nil {
		return err
	}
	defer f.save.discard()
	spec, err := calibrate.Measure(ctx, host.Spec(), f.duration)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(spec)
	}
	if f.save.path == "" {
		return write(in.stdout)
	}
	return f.save.fill(write)
}
