package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/certificates"
	"github.com/gerun/gerun/remote"
)

func certificatesCommand(c console) *cobra.Command {
	command := &cobra.Command{
		Use:     "certificates DIR",
		Short:   "Make test certificates for a driver and its workers",
		Example: "  gerun certificates certs",
		Args:    cobra.ExactArgs(1),
	}
	days := command.Flags().Uint16("days", 30, "they expire after `N` days")
	return define(command, c, func(_ context.Context, in invocation) error {
		if *days == 0 {
			return usagef("--days must be at least 1")
		}
		if err := certificates.Make(in.args[0], time.Duration(*days)*24*time.Hour); err != nil {
			return err
		}
		in.say("copy the folder to each machine, and give every process --tls-dir %s", quote.Command(in.args[0]))
		return nil
	})
}

// tlsFlag is a folder of certificates.
type tlsFlag string

func (f *tlsFlag) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(f), "tls-dir", "", "use mutual TLS between driver and workers, with ca.crt, tls.crt and tls.key in `DIR`; any address but loopback needs it")
}

func (f tlsFlag) options() ([]remote.Option, error) {
	if f == "" {
		return nil, nil
	}
	certificate, authority, err := certificates.Read(string(f))
	if err != nil {
		return nil, fmt.Errorf("--tls-dir: %w", err)
	}
	return []remote.Option{remote.MutualTLS(certificate, authority)}, nil
}

// suggestTLS makes a usage error of an address that needs certificates.
func suggestTLS(err error) error {
	if errors.Is(err, remote.ErrNeedsTLS) {
		return usagef("%w: give --tls-dir a folder from 'gerun certificates'", err)
	}
	return err
}
