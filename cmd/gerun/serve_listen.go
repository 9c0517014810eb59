package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/net/netutil"
)

// listenFlags say where and how a server takes connections.
type listenFlags struct {
	http, grpc       addressFlag
	certificate, key string
	connections      int
	drain            time.Duration
}

func (f *listenFlags) register(flags *pflag.FlagSet) {
	f.http = "127.0.0.1:8000"
	flags.Var(&f.http, "listen", "serve HTTP at `[HOST:]PORT`, on loopback if no host is given")
	flags.Var(&f.grpc, "grpc-listen", "also serve at this `[HOST:]PORT`, for gRPC clients that expect one of their own")
	flags.StringVar(&f.certificate, "tls-cert", "", "use TLS, with the certificate chain in this PEM `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the certificate's private key, in a PEM `FILE`")
	flags.IntVar(&f.connections, "max-connections", 1024, "accept at most `N` connections at once on each address")
	flags.DurationVar(&f.drain, "drain", 30*time.Second, "after SIGTERM, wait this `DURATION` for the requests under way")
}

func (f *listenFlags) addresses() []string {
	if f.grpc == "" {
		return []string{string(f.http)}
	}
	return []string{string(f.http), string(f.grpc)}
}

func (f *listenFlags) check(mayBePublic bool) error {
	if (f.certificate == "") != (f.key == "") {
		return usagef("--tls-cert and --tls-key go together")
	}
	if f.connections < 1 {
		return usagef("--max-connections must be at least 1")
	}
	for _, address := range f.addresses() {
		host, _, _ := net.SplitHostPort(address) // the flag has checked it
		if !mayBePublic && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return usagef("%s is not a loopback address: give a key with --key-file or %s, or say --no-key", address, keyVariable)
		}
	}
	return nil
}

// listenAndServe serves until ctx ends, and then waits for the requests under way.
func (f *listenFlags) listenAndServe(ctx context.Context, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, Protocols: new(http.Protocols), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(f.certificate == "")
	if f.certificate != "" {
		certificate, err := tls.LoadX509KeyPair(f.certificate, f.key)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	}
	defer server.Close()
	failed := make(chan error, len(f.addresses()))
	for _, address := range f.addresses() {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		log.Info("listening", "address", listener.Addr().String(), "tls", f.certificate != "")
		listener = netutil.LimitListener(listener, f.connections)
		if f.certificate != "" {
			listener = tls.NewListener(listener, server.TLSConfig.Clone())
		}
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("draining")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.drain)
	defer cancel()
	if server.Shutdown(draining) != nil {
		return errors.New("requests were still under way after --drain, and have been cut off")
	}
	return nil
}
