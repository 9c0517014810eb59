// Digits is an HTTP service that classifies handwritten digits, with its model inside the binary.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := serve(ctx, listener); err != nil {
		log.Fatal(err)
	}
}

// serve returns when ctx has ended and the requests under way are answered.
func serve(ctx context.Context, listener net.Listener) error {
	s, err := newService(ctx)
	if err != nil {
		return err
	}
	defer s.program.Close()

	// The timeouts keep a slow client from holding a connection, or the shutdown, for long.
	server := &http.Server{
		Handler:        s,
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    time.Minute,
		MaxHeaderBytes: 16 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Printf("serving on http://%s", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
