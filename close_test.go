package gerun_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
)

func TestCloseCancelsAnEndlessRun(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	program := compile(t, []gt.Def{
		gt.Const("yes", true), gt.N("enter", graph.Enter{Frame: "f"}, "yes"), gt.N("merge", graph.Merge{}, "enter", "next"),
		gt.N("turn", graph.Switch{}, "merge", "merge"), gt.N("next", graph.NextIteration{}, "turn:1"), gt.N("y", graph.Exit{}, "turn"),
	}, gerun.Outputs("y"), onNew(streams.DeviceSpec{}))
	running, ended := make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(running) })
	go func() {
		_, err := program.Run(t.Context(), nil, gerun.Observe(actors.Observer{Task: func(actors.TaskRecord) { announce() }}))
		ended <- err
	}()
	<-running
	program.Close()
	if err := <-ended; !errors.Is(err, gerun.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}

// countingFS counts its open files.
type countingFS struct {
	fs.FS
	open *atomic.Int32
}

type countedFile struct {
	fs.File
	open *atomic.Int32
}

func (c countingFS) Open(name string) (fs.File, error) {
	file, err := c.FS.Open(name)
	if err != nil {
		return nil, err
	}
	c.open.Add(1)
	return countedFile{file, c.open}, nil
}

func (f countedFile) Close() error {
	f.open.Add(-1)
	return f.File.Close()
}

const linesGraph = `
node { name: "file" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
  attr { key: "value" value { tensor { dtype: DT_STRING string_val: "lines.txt" } } } }
node { name: "plain" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
  attr { key: "value" value { tensor { dtype: DT_STRING string_val: "" } } } }
node { name: "buffer" op: "Const" attr { key: "dtype" value { type: DT_INT64 } }
  attr { key: "value" value { tensor { dtype: DT_INT64 int64_val: 0 } } } }
node { name: "lines" op: "TextLineDataset" input: ["file", "plain", "buffer"] }
node { name: "iterator" op: "IteratorV2" }
node { name: "start" op: "MakeIterator" input: ["lines", "iterator"] }
node { name: "line" op: "IteratorGetNext" input: "iterator" attr { key: "output_types" value { list { type: DT_STRING } } } }`

func TestCloseLeavesNothingOfAHalfReadDataset(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	files := countingFS{fstest.MapFS{"lines.pbtxt": {Data: []byte(linesGraph)}, "lines.txt": {Data: []byte("a\nb\nc\nd\n")}}, new(atomic.Int32)}
	model := op.Must(gerun.LoadFS(files, "lines.pbtxt"))
	program := op.Must(model.Compile(t.Context(), gerun.Init("start"), gerun.Outputs("line"), onNew(streams.DeviceSpec{})))
	defer program.Close()
	expectOpen := func(when string, want int32) {
		t.Helper()
		if open := files.open.Load(); open != want {
			t.Errorf("%d files are open %s, want %d", open, when, want)
		}
	}
	op.Must(program.Run(t.Context(), nil))
	expectOpen("after a run without a session", 0)
	session := program.NewSession()
	op.Must(session.Run(t.Context(), nil))
	expectOpen("in the middle of the data", 1)
	program.Close()
	expectOpen("after Close", 0)
	if m := program.Device().Memory(); m.InUse+m.Idle != 0 {
		t.Errorf("the device's memory is %+v", m)
	}
	if _, err := session.Run(t.Context(), nil); !errors.Is(err, gerun.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}

// Only another process can show all that is printed, since a logger may have taken hold of standard error at the start.
func TestTheLibraryPrintsNothingAndSetsNoGlobalState(t *testing.T) {
	const child = "GERUN_TEST_CHILD"
	if os.Getenv(child) == "" {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), child+"=1")
		if printed, err := command.CombinedOutput(); err != nil || string(printed) != "done" {
			t.Errorf("got the error %v, and the output %q", err, printed)
		}
		return
	}
	settings := func() [5]int {
		percent := debug.SetGCPercent(100)
		debug.SetGCPercent(percent)
		metrics := op.Must(prometheus.DefaultGatherer.Gather())
		return [...]int{percent, int(debug.SetMemoryLimit(-1)), runtime.GOMAXPROCS(0), len(os.Environ()), len(metrics)}
	}
	before := settings()
	training := compileTraining(t, op.Must(gerun.Load("examples/digits/train.pb")), gerun.Init("start"), gerun.Targets("train"))
	op.Must(training.Run(t.Context(), nil))
	panicking := compile(t, []gt.Def{gt.N("y", panics{})})
	_, err := panicking.Run(t.Context(), nil)
	gt.ExpectError(t, err, "panicked")
	during := settings()
	training.Close()
	panicking.Close()
	if during != before || t.Failed() {
		t.Fatalf("the process's settings went from %v to %v", before, during)
	}
	op.Must(os.Stdout.WriteString("done"))
	os.Exit(0) // before package testing prints its verdict
}

type panics struct{}

func (panics) Spec() graph.Spec {
	return graph.Spec{Name: "Panics", Outputs: 1, Effect: graph.Stateful}
}
func (panics) Run(*op.Call) error { panic("on purpose") }
