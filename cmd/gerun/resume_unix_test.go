//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func (p *process) file(name string) string {
	p.Helper()
	content, err := os.ReadFile(filepath.Join(p.Dir, name))
	p.must(err)
	return string(content)
}

func TestAStoppedBatchRunResumes(t *testing.T) {
	const count = 20000 // their results do not fit a pipe, so the run waits for its signal
	var rows, want strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&rows, "[%d,1],", i)
		fmt.Fprintf(&want, `{"y":[%d,-1]}`+"\n", -i)
	}
	input := filepath.Join(t.TempDir(), "x.json")
	if err := os.WriteFile(input, []byte("["+strings.TrimSuffix(rows.String(), ",")+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	line := "run small.pbtxt --output y --batch 50 --json --save saved.jsonl --input " + input
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			p := start(t, line)
			p.must(os.WriteFile(filepath.Join(p.Dir, "saved.jsonl"), []byte("old"), 0o600))
			printed := bufio.NewReader(p.stdout)
			for range 101 {
				p.awaitLine(printed)
			}
			p.send(signal)
			p.drain()
			if err := p.Wait(); err == nil || p.file("saved.jsonl") != "old" {
				t.Fatalf("the run ended with %v, and left %.40q", err, p.file("saved.jsonl"))
			}

			p.Cmd = &exec.Cmd{Path: p.Path, Args: append(p.Args, "--resume"), Dir: p.Dir, Stdout: io.Discard}
			p.stderr, _ = p.StderrPipe()
			p.must(p.Start())
			p.expect(0, "resuming after", "saved.jsonl")
			if p.file("saved.jsonl") != want.String() {
				t.Error("the resumed run's results are not those of a whole one")
			}
		})
	}
}

func TestSomeRowsOfAPipeAreSavedBesideAnOldResult(t *testing.T) {
	p := start(t, "run small.pbtxt --output y --rows - --json --save saved.jsonl")
	p.must(os.WriteFile(filepath.Join(p.Dir, "saved.jsonl"), []byte("old"), 0o600))
	fmt.Fprintln(p.stdin, "[1,2]")
	p.awaitLine(p.stdout)
	p.send(syscall.SIGINT)
	p.expect(130, "saved.partial.jsonl is partial", "saved.jsonl", "saved.partial.jsonl")
	if old, partial := p.file("saved.jsonl"), p.file("saved.partial.jsonl"); old != "old" || partial != `{"y":[-1,-2]}`+"\n" {
		t.Errorf("got %q beside %q", partial, old)
	}
}
