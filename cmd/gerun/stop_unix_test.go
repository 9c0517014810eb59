//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// TestCtrlCSavesWhatIsDone also shows that a short batch does not wait for a pipe that stays open.
func TestCtrlCSavesWhatIsDone(t *testing.T) {
	for key, flags := range map[string][]string{"y": {"--rows", "-", "--batch", "100"}, "0/y": {"--input", "[[1,2]]", "--steps", "2000000000"}} {
		saved := filepath.Join(t.TempDir(), "saved.npz")
		command := exec.CommandContext(t.Context(), "gerun", append([]string{"run", "testdata/small.pbtxt", "--output", "y", "--json", "--save", saved}, flags...)...)
		stdin, _ := command.StdinPipe()
		stdout, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(stdin, "[1,2]")
		if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, stdout)
		if err := command.Wait(); command.ProcessState.ExitCode() != statusInterrupted {
			t.Errorf("%s: ended with %v", flags, err)
		}
		if arrays, err := readArchive(saved, 0); err != nil || arrays[key].String() != "float32[1,2]" {
			t.Errorf("%s: saved %s, %v", flags, arrays[key], err)
		}
	}
}

func TestSecondCtrlCCancels(t *testing.T) {
	ctx, stop := newStopper(t.Context(), 0, io.Discard)
	stop.finishStepFirst()
	for _, ends := range []context.Context{stop.gently, ctx} {
		if ctx.Err() != nil {
			t.Error("the first Ctrl-C cancelled the step")
		}
		if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		<-ends.Done()
	}
	if err := stop.end(ctx.Err()); err == nil || err.Error() != "interrupted" {
		t.Errorf("got %v", err)
	}
}
