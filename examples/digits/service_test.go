package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gerun/gerun"
)

func TestService(t *testing.T) {
	s, err := newService(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.program.Close()
	seven, err := os.ReadFile("seven.json")
	if err != nil {
		t.Fatal(err)
	}
	expect := func(method, path, body string, status int, want string) {
		t.Helper()
		response := httptest.NewRecorder()
		s.ServeHTTP(response, httptest.NewRequest(method, path, strings.NewReader(body)))
		if response.Code != status || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s %s gave %d %s, want %d with %q", method, path, response.Code, response.Body, status, want)
		}
	}
	expect("POST", "/classify", string(seven), http.StatusOK, `"digit":7`)
	expect("POST", "/classify", "[0, 1]", http.StatusBadRequest, "64 pixels")
	expect("POST", "/classify", "[0, 255]", http.StatusBadRequest, "pixel 1 is not")
	expect("POST", "/classify", "[null]", http.StatusBadRequest, "pixel 0 is not")
	expect("POST", "/classify", "seven", http.StatusBadRequest, "JSON")
	expect("POST", "/classify", strings.Repeat(" ", mostBodyBytes+1), http.StatusRequestEntityTooLarge, "longer than")
	expect("GET", "/classify", "", http.StatusMethodNotAllowed, "")
	expect("GET", "/metrics", "", http.StatusOK, `{outcome="ok",program="digits"} 1`)
	s.program.Close()
	expect("POST", "/classify", string(seven), http.StatusServiceUnavailable, "try again")
}

func TestAFaultIsNotShownToTheClient(t *testing.T) {
	for err, status := range map[error]int{
		gerun.ErrBusy:            http.StatusServiceUnavailable,
		context.DeadlineExceeded: http.StatusServiceUnavailable,
		errors.New("a detail"):   http.StatusInternalServerError,
	} {
		response := httptest.NewRecorder()
		fail(response, fmt.Errorf("a detail: %w", err))
		retry := response.Header().Get("Retry-After") != ""
		if response.Code != status || retry != (status == http.StatusServiceUnavailable) || strings.Contains(response.Body.String(), "detail") {
			t.Errorf("%v gave %d %v %s", err, response.Code, response.Header(), response.Body)
		}
	}
}

// signallingListener tells when the server has begun to shut down.
type signallingListener struct {
	net.Listener
	closed chan struct{}
}

func (l signallingListener) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestShutdownAnswersTheRequestUnderWay(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	seven, err := os.ReadFile("seven.json")
	must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	closed, served := make(chan struct{}), make(chan error, 1)
	go func() { served <- serve(ctx, signallingListener{listener, closed}) }()

	conn, err := net.Dial("tcp", listener.Addr().String())
	must(err)
	defer conn.Close()
	replies := bufio.NewReader(conn)
	expect := func(status int) {
		t.Helper()
		if response, err := http.ReadResponse(replies, nil); err != nil || response.StatusCode != status {
			t.Fatalf("got %v, %v, want status %d", response, err, status)
		}
	}
	fmt.Fprintf(conn, "POST /classify HTTP/1.1\r\nHost: digits\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", len(seven))
	expect(http.StatusContinue)
	stop()
	<-closed
	_, err = conn.Write(seven)
	must(err)
	expect(http.StatusOK)
	must(<-served)
}
