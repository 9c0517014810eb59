//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const manySteps = "run small.pbtxt --output y --input [[1,2]] --steps 2000000000 --json --save saved.npz"

// process is the command at work in a folder of its own, which has the test models and a pipe that nobody writes to.
type process struct {
	*testing.T
	*exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
}

var givenFiles = []string{"endless.pbtxt", "pipe.npy", "small.pbtxt"}

func start(t *testing.T, line string) *process {
	t.Parallel()
	p := &process{T: t, Cmd: exec.CommandContext(t.Context(), "gerun", strings.Fields(line)...)}
	p.Dir = t.TempDir()
	for _, name := range givenFiles {
		if strings.HasPrefix(name, "pipe") {
			p.must(syscall.Mkfifo(filepath.Join(p.Dir, name), 0o600))
			continue
		}
		model, err := filepath.Abs(filepath.Join("testdata", name))
		p.must(err)
		p.must(os.Symlink(model, filepath.Join(p.Dir, name)))
	}
	p.stdin, _ = p.StdinPipe()
	p.stdout, _ = p.StdoutPipe()
	p.stderr, _ = p.StderrPipe()
	p.must(p.Start())
	return p
}

func (p *process) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *process) awaitLine(from io.Reader) {
	p.Helper()
	_, err := bufio.NewReader(from).ReadString('\n')
	p.must(err)
}

func (p *process) send(signal syscall.Signal) { p.must(p.Process.Signal(signal)) }

func (p *process) drain() { _, _ = io.Copy(io.Discard, p.stdout) }

// expect waits for the end, and checks the status, the last words, and every file that is left.
func (p *process) expect(status int, words string, files ...string) {
	p.Helper()
	said, _ := io.ReadAll(p.stderr)
	if err := p.Wait(); p.ProcessState.ExitCode() != status || !strings.Contains(string(said), words) {
		p.Errorf("ended with %v and %q, want status %d and %q", err, said, status, words)
	}
	entries, err := os.ReadDir(p.Dir)
	p.must(err)
	var left []string
	for _, entry := range entries {
		if !slices.Contains(givenFiles, entry.Name()) {
			left = append(left, entry.Name())
		}
	}
	if !slices.Equal(left, files) {
		p.Errorf("left the files %q, want %q", left, files)
	}
}

func (p *process) expectSaved(key string) {
	p.Helper()
	if arrays, err := readArchive(filepath.Join(p.Dir, "saved.npz"), 0); err != nil || arrays[key].String() != "float32[1,2]" {
		p.Errorf("saved %s, %v", arrays[key], err)
	}
}

func TestASignalFinishesTheStepAndSaves(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			p := start(t, manySteps)
			p.awaitLine(p.stdout)
			p.send(signal)
			p.drain()
			p.expect(status, "finishing this step", "saved.npz")
			p.expectSaved("0/y")
		})
	}
}

// This also shows that a short batch does not wait for a pipe that stays open.
func TestCtrlCSavesTheRowsSoFar(t *testing.T) {
	p := start(t, "run small.pbtxt --output y --rows - --batch 100 --json --save saved.npz")
	fmt.Fprintln(p.stdin, "[1,2]")
	p.awaitLine(p.stdout)
	p.send(syscall.SIGINT)
	p.expect(130, "saved.npz is partial: it has only the first 1 rows", "saved.npz")
	p.expectSaved("y")
}

func TestCtrlCSavesThoughItKillsThePipesReader(t *testing.T) {
	p := start(t, manySteps)
	p.awaitLine(p.stdout)
	p.send(syscall.SIGINT)
	p.must(p.stdout.Close())
	p.expect(130, "interrupted", "saved.npz")
	p.expectSaved("0/y")
}

func TestAClosedPipeLeavesNoFile(t *testing.T) {
	p := start(t, manySteps)
	p.awaitLine(p.stdout)
	p.must(p.stdout.Close())
	p.expect(141, "")
}

func TestASecondCtrlCSavesNothing(t *testing.T) {
	// The step cannot finish, since it prints more than a pipe holds.
	p := start(t, "run small.pbtxt --output y --rows - --batch 1 --json --save saved.npz")
	fmt.Fprintf(p.stdin, `{"x": [1,2], "id": "%s"}`+"\n", strings.Repeat("a", 2<<20))
	_, err := p.stdout.Read(make([]byte, 1))
	p.must(err)
	p.send(syscall.SIGINT)
	p.awaitLine(p.stderr)
	time.Sleep(2 * sameSignalWindow)
	p.send(syscall.SIGINT)
	p.expect(130, "interrupted")
}

func TestACancelledRunSavesItsNodes(t *testing.T) {
	p := start(t, "run endless.pbtxt --rows - --batch-axis exit=whole --save-nodes nodes.npz")
	fmt.Fprintln(p.stdin, "true\nfalse")
	p.awaitLine(p.stdout)
	p.send(syscall.SIGINT)
	p.awaitLine(p.stderr)
	time.Sleep(2 * sameSignalWindow)
	_ = p.Process.Signal(syscall.SIGINT) // it has ended, if the first came before the endless row
	p.expect(130, "", "nodes.npz")
}

func TestCtrlCEndsABenchmark(t *testing.T) {
	p := start(t, "bench endless.pbtxt --report report.html")
	p.awaitLine(p.stderr)
	p.send(syscall.SIGINT)
	p.expect(130, "interrupted")
}

func TestTimeoutEndsWhatHeedsNoContext(t *testing.T) {
	for name, line := range map[string]string{
		"device":   "compile small.pbtxt --device pipe.npy",
		"input":    "run small.pbtxt --output y --input pipe.npy --trace trace.json",
		"batches":  "run small.pbtxt --output y --input pipe.npy --batch 2 --save saved.npz",
		"rows":     "run small.pbtxt --output y --rows - --save saved.npz",
		"printing": manySteps,
	} {
		t.Run(name, func(t *testing.T) { start(t, line+" --timeout 200ms").expect(statusFailure, "gave up after 200ms") })
	}
}
