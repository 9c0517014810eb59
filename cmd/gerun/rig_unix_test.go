//go:build unix

package main

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// rig is a folder in which a driver and its workers run, each as a process.
type rig struct {
	testing.TB
	dir string
}

func newRig(t testing.TB) *rig {
	r := &rig{t, t.TempDir()}
	r.write("small.pbtxt", string(op.Must(os.ReadFile("testdata/small.pbtxt"))))
	r.write("slow.json", `{"link_latency_seconds": 0.01}`)
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }
func (r *rig) write(name, content string) {
	op.Check(os.WriteFile(r.path(name), []byte(content), 0o600))
}
func (r *rig) read(name string) string { return string(op.Must(os.ReadFile(r.path(name)))) }

func (r *rig) writeTensor(name string, t *tensor.Tensor) {
	file := op.Must(os.Create(r.path(name)))
	op.Check(errors.Join(tensor.WriteNPY(file, t), file.Close()))
}

// transcript is what a process has written so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// child is a process that ends with its test.
type child struct {
	*rig
	*exec.Cmd
	stdin         io.WriteCloser
	printed, said transcript
	address       string // of a worker
}

func (r *rig) start(line ...string) *child {
	c := &child{rig: r, Cmd: exec.CommandContext(r.Context(), "gerun", strings.Fields(strings.Join(line, " "))...)}
	c.Dir, c.Stdout, c.Stderr, c.stdin = r.dir, &c.printed, &c.said, op.Must(c.StdinPipe())
	op.Check(c.Start())
	r.Cleanup(func() {
		if _ = c.Wait(); strings.Contains(c.said.String(), "DATA RACE") || r.Failed() {
			r.Errorf("%s said:\n%s", line, &c.said)
		}
	})
	return c
}

// worker listens at a free port, unless a flag names one.
func (r *rig) worker(flags ...string) *child {
	c := r.start(append([]string{"worker --threads 1 --listen 127.0.0.1:0"}, flags...)...)
	c.address = c.await(&c.said, `"listening","address":"([^"]+)"`)[1]
	return c
}

func (c *child) until(what string, done func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("%q never wrote %s", c.Args, what)
		}
	}
}

func (c *child) await(in *transcript, pattern string) []string {
	c.Helper()
	wanted := regexp.MustCompile(pattern)
	c.until(pattern, func() bool { return wanted.MatchString(in.String()) })
	return wanted.FindStringSubmatch(in.String())
}

func (c *child) signal(signal syscall.Signal) { op.Check(c.Process.Signal(signal)) }

// finish closes the process's input, and returns its output if it ends with the status and has said the words.
func (c *child) finish(status int, words string) string {
	c.Helper()
	_ = c.stdin.Close()
	defer time.AfterFunc(2*time.Minute, func() { _ = c.Process.Kill() }).Stop()
	if err := c.Wait(); c.ProcessState.ExitCode() != status || !strings.Contains(c.said.String(), words) {
		c.Fatalf("%q ended with %v, want status %d and %q", c.Args, err, status, words)
	}
	return c.printed.String()
}

func workersFlag(workers ...*child) string {
	var addresses []string
	for _, w := range workers {
		addresses = append(addresses, w.address)
	}
	return "--workers " + strings.Join(addresses, ",")
}

// behindProxy has a worker reached through a proxy, and returns the function that drops the connections which are open.
func (c *child) behindProxy() (drop func()) {
	listener, target := op.Must(net.Listen("tcp", "127.0.0.1:0")), c.address
	c.Cleanup(func() { _ = listener.Close() })
	c.address = listener.Addr().String()
	var open sync.Map
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			open.Store(near, nil)
			for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
				go func() {
					_, _ = io.Copy(way[0], way[1])
					_ = way[0].Close()
				}()
			}
		}
	}()
	return func() {
		for connection := range open.Range {
			_ = connection.(net.Conn).Close()
		}
	}
}
