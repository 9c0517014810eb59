//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

const (
	negateRows = "run small.pbtxt --output y --json --worker-timeout 30s --rows"
	// cutInTwo computes y on one worker, and sends it to another.
	cutInTwo = "--devices 2 --cut y"
)

// numberedRows returns some rows, and what negateRows prints for them.
func numberedRows(first, last int) (rows, results string) {
	for i := first; i <= last; i++ {
		rows, results = rows+fmt.Sprintf("[%d,1]\n", i), results+fmt.Sprintf(`{"y":[%d,-1]}`+"\n", -i)
	}
	return rows, results
}

// feeder gives a driver its rows, a hundred at a time. Slow workers take a second or more over them.
type feeder struct {
	*child
	fed int
}

func (f *feeder) feed() {
	rows, _ := numberedRows(f.fed+1, f.fed+100)
	op.Must(f.stdin.Write([]byte(rows)))
	f.await(&f.printed, fmt.Sprintf(`\[%d,`, -f.fed-5))
	f.fed += 100
}

func (f *feeder) expectEachRowOnce(words string) {
	f.Helper()
	if _, want := numberedRows(1, f.fed); f.finish(0, words) != want {
		f.Errorf("got other results than one for each row in order:\n%s", &f.printed)
	}
}

func TestNoRowIsLostOrDoubledWithAWorker(t *testing.T) {
	for _, harm := range []string{"SIGKILL", "SIGTERM", "SIGSTOP", "a dropped connection"} {
		for shape, flags := range map[string]string{"replicas": "", "pipeline": cutInTwo} {
			t.Run(harm+"/"+shape, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				survivor, victim := r.worker("--device slow.json"), r.worker("--device slow.json")
				drop := victim.behindProxy()
				driver := feeder{child: r.start(negateRows, "- --worker-timeout 2s", flags, workersFlag(survivor, victim))}
				driver.feed()
				victim.await(&victim.said, "compiled a model")
				driver.feed()
				map[string]func(){
					"SIGKILL": func() { victim.signal(syscall.SIGKILL) }, "SIGTERM": func() { victim.signal(syscall.SIGTERM) },
					"SIGSTOP": func() { victim.signal(syscall.SIGSTOP) }, "a dropped connection": drop,
				}[harm]()
				driver.feed()
				driver.expectEachRowOnce("lost worker " + victim.address)
				if harm == "SIGTERM" {
					victim.finish(0, "")
				}
			})
		}
	}
}

func TestTheOnlyWorkerCanRejoin(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	worker := r.worker("--device slow.json")
	driver := feeder{child: r.start(negateRows, "- --worker-timeout 2s", workersFlag(worker))}
	driver.feed()
	worker.signal(syscall.SIGSTOP)
	driver.await(&driver.said, "silent for 2s")
	worker.signal(syscall.SIGCONT)
	driver.feed()
	if sent := strings.Count(worker.said.String(), "received a file"); sent != 1 {
		t.Errorf("the model was sent %d times", sent)
	}
	worker.signal(syscall.SIGKILL)
	_ = worker.Wait()
	r.worker("--listen", worker.address)
	driver.feed()
	driver.expectEachRowOnce("has joined")
}

func TestADriverGivesUpWhenNoWorkerComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	worker := r.worker("--device slow.json")
	driver := feeder{child: r.start(negateRows, "- --worker-timeout 1s", workersFlag(worker))}
	driver.feed()
	worker.signal(syscall.SIGKILL)
	driver.finish(1, "none has come back within 6s")
	r.start(negateRows, "-", workersFlag(worker)).finish(1, "no worker can be reached")
}

func TestDriversCanFollowEachOtherOnOnePort(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	worker, placeholder := r.worker(), r.worker()
	placeholder.signal(syscall.SIGTERM)
	placeholder.finish(0, "")
	for range 3 {
		r.start("run small.pbtxt --output y --input [[1,2]] --worker-timeout 30s --driver-listen", placeholder.address, workersFlag(worker)).finish(0, "")
	}
	if joined := strings.Count(worker.said.String(), `joined","driver":"`+placeholder.address); joined < 3 {
		t.Errorf("%d drivers were at that address", joined)
	}
}

func TestAKilledDriverResumesOnOtherWorkers(t *testing.T) {
	numbers, _ := numberedRows(1, 2000)
	for name, c := range map[string]struct{ line, rows string }{
		"run":   {negateRows, numbers},
		"embed": {"embed --worker-timeout 30s " + op.Must(filepath.Abs("../../text/testdata/embedder")) + " --rows", strings.Repeat(someTexts(), 20)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.write("rows.jsonl", c.rows)
			r.write("slow.json", `{"link_latency_seconds": 0.05}`)
			driver := r.start(c.line, "rows.jsonl --save saved.jsonl", workersFlag(r.worker("--device slow.json")))
			driver.until("some batches in its journal", func() bool {
				journal, _ := os.ReadFile(r.path("saved.jsonl.resume"))
				return strings.Count(string(journal), `{"After"`) > 1
			})
			driver.signal(syscall.SIGKILL)
			_ = driver.Wait()
			others := workersFlag(r.worker(), r.worker())
			r.start(c.line, "rows.jsonl --save saved.jsonl --resume", others).finish(0, "resuming after")
			if r.read("saved.jsonl") != r.start(c.line, "rows.jsonl", others).finish(0, "") {
				t.Error("the resumed run's results are not those of a whole one")
			}
			if _, err := os.Stat(r.path("saved.jsonl.resume")); err == nil {
				t.Error("the journal is left")
			}
		})
	}
}

func someTexts() (rows string) {
	for i := range 600 {
		rows += fmt.Sprintf(`{"text": "%s"}`+"\n", strings.Repeat("a cat ", 1+i%7))
	}
	return rows
}

func TestAStepWithStateIsNotRunAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("endless.json", `{"link_latency_seconds": 1000}`)
	worker, model := r.worker("--device endless.json"), op.Must(filepath.Abs("../../testdata/savedmodels/module"))
	driver := r.start("run --signature count --input 1 --steps 100 --worker-timeout 30s", model, workersFlag(worker))
	worker.await(&worker.said, "compiled a model")
	time.Sleep(2 * time.Second) // for the step to begin, which nothing shows
	worker.signal(syscall.SIGKILL)
	if printed := driver.finish(1, "step 0: the step is not run again"); printed != "" {
		t.Errorf("it printed %q", printed)
	}
}

func TestOnlyTheRightCertificateIsLetIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start("certificates ours").finish(0, "--tls-dir ours")
	r.start("certificates ours").finish(1, "would be lost")
	r.start("certificates theirs").finish(0, "")
	op.Check(os.CopyFS(r.path("impostor"), os.DirFS(r.path("theirs"))))
	r.write("impostor/ca.crt", r.read("ours/ca.crt")) // it trusts the worker, which must not trust it
	first, second := r.worker("--tls-dir ours"), r.worker("--tls-dir ours")
	once := "run small.pbtxt --output y --input [[1,2]] --worker-timeout 30s"

	r.start(once, "--tls-dir theirs", workersFlag(first)).finish(1, "unknown authority")
	r.start(once, "--tls-dir impostor", workersFlag(first)).finish(1, "from the same authority")
	r.start(once, workersFlag(first)).finish(1, "need TLS")
	r.start(once, "--tls-dir ours", workersFlag(r.worker("--tls-dir impostor"))).finish(1, "unknown authority")
	r.start(once, "--tls-dir ours", workersFlag(r.worker())).finish(1, "from the same authority")
	if strings.Contains(first.said.String(), "driver") {
		t.Error("a driver got in")
	}
	if got := r.start(once, "--tls-dir ours", cutInTwo, workersFlag(first, second)).finish(0, ""); !strings.Contains(got, "[-1 -2]") {
		t.Errorf("got %s", got)
	}
	r.start("worker --listen 0.0.0.0:0").finish(2, "needs mutual TLS")
}

func TestATensorOf100MBGoesThroughAPipeline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	x := make([]float32, 25_000_000)
	for i := range x {
		x[i] = float32(i + 1)
	}
	r.writeTensor("x.npy", op.Must(tensor.Wrap(x, len(x)/2, 2)))
	r.start("run small.pbtxt --input x.npy --output y --save y.npy --worker-timeout 60s", cutInTwo, workersFlag(r.worker(), r.worker())).finish(0, "")
	y := op.Values[float32](op.Must(tensor.ReadNPY(strings.NewReader(r.read("y.npy")), 1<<30)))
	if !slices.EqualFunc(x, y, func(x, y float32) bool { return y == -x }) {
		t.Error("it came back changed")
	}
}

func TestWorkersGiveTheEmbeddingsAndBadRowsOfALocalRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var numbers strings.Builder
	for i := range 600 {
		fmt.Fprintf(&numbers, "%d\n", i%50)
	}
	r.write("texts.jsonl", someTexts())
	r.write("numbers.jsonl", numbers.String())
	workers := workersFlag(r.worker(), r.worker()) + " --worker-timeout 30s"
	for _, line := range []string{
		"embed --rows texts.jsonl " + op.Must(filepath.Abs("../../text/testdata/embedder")),
		"run small.pbtxt --output one --rows numbers.jsonl --batch 16 --on-error skip",
	} {
		here := r.start(line)
		want := here.finish(0, "")
		for _, flags := range []string{"", "--devices 2"} {
			if got := r.start(line, flags, workers).finish(0, here.said.String()); got != want || strings.Count(got, "\n") < 588 {
				t.Errorf("%s %s: got %.200s, want %.200s", line, flags, got, want)
			}
		}
	}
}

func TestBenchMergesTheTimelinesOfAPipeline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := op.Must(filepath.Abs("../../examples/digits/model.pb"))
	line := "bench --devices 2 --threads 1 --runs 5 --concurrency 2 " + model
	r.write("baseline.json", r.start(line, "--json --trace trace.json --report report.html --worker-timeout 30s", workersFlag(r.worker(), r.worker())).finish(0, ""))
	r.start(line, "--baseline baseline.json").finish(1, `workers was "2" and is "0"`)
	var trace struct {
		TraceEvents []struct {
			Ph   string
			Tid  int
			Args struct{ Name string }
		}
	}
	op.Check(json.Unmarshal([]byte(r.read("trace.json")), &trace))
	lanes, busy := map[int]string{}, []string{}
	for _, event := range trace.TraceEvents {
		switch event.Ph {
		case "M":
			lanes[event.Tid] = event.Args.Name
		case "X":
			busy = append(busy, lanes[event.Tid])
		}
	}
	for _, lane := range []string{"compute/0", "device0/link", "device1/compute/0"} {
		if !slices.Contains(busy, lane) || !strings.Contains(r.read("report.html"), lane) {
			t.Errorf("lane %q has no work, among %v", lane, lanes)
		}
	}
}
