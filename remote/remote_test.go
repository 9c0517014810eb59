package remote_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"go.uber.org/goleak"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/remote"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func TestMain(m *testing.M) {
	before := goleak.IgnoreCurrent()
	status := m.Run()
	// After a dial that failed, Proto.Actor sleeps for two seconds before it closes the connection. That is longer than goleak waits.
	leaks := goleak.Find(before)
	for deadline := time.Now().Add(20 * time.Second); leaks != nil && time.Now().Before(deadline); {
		leaks = goleak.Find(before)
	}
	if leaks != nil {
		log.Fatal(leaks)
	}
	os.Exit(status)
}

const small = "../cmd/gerun/testdata/small.pbtxt"

// logbook is a log that a test can read while it is written.
type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logbook) count(words string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), words)
}

func (l *logbook) option() remote.Option {
	return remote.WithLog(slog.New(slog.NewTextHandler(l, nil)))
}

func startWorkers(t *testing.T, count int, options ...remote.Option) (addresses []string) {
	for range count {
		worker := op.Must(remote.Listen(t.Context(), "127.0.0.1:0", options...))
		t.Cleanup(worker.Close)
		addresses = append(addresses, worker.Address())
	}
	return addresses
}

// on is the option that puts a program on workers, cut over so many devices.
func on(t *testing.T, workers []string, devices int) gerun.Option {
	cluster := op.Must(remote.Connect(t.Context(), workers, remote.Patience(time.Minute)))
	t.Cleanup(cluster.Close)
	return gerun.On(op.Must(cluster.Device(streams.DeviceSpec{Devices: devices})))
}

func compile(t *testing.T, model *gerun.Model, options ...gerun.Option) *gerun.Program {
	t.Helper()
	program, err := model.Compile(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func expectSame(t *testing.T, got, want gerun.Results) {
	t.Helper()
	for name, value := range want.All() {
		if g := got.Get(name); g.Sample(1000) != value.Sample(1000) || !g.Shape().Equal(value.Shape()) {
			t.Errorf("%s is %s, and %s in one process", name, g.Sample(20), value.Sample(20))
		}
	}
}

func TestStepsGiveWhatTheyGiveInOneProcess(t *testing.T) {
	const saved = "../testdata/savedmodels/"
	workers := startWorkers(t, 3)
	for name, c := range map[string]struct {
		file      string
		signature string
		devices   int
		options   []gerun.Option
		feeds     gerun.Feeds
	}{
		"a branch on another device than its merge": {
			file: small, devices: 2, options: []gerun.Option{gerun.Outputs("either", "same"), gerun.CutAt("squared")},
			feeds: gerun.Feeds{"n": tensor.Vector[int32](3, 4), "flip": tensor.Scalar(true), "words": tensor.Vector("a", "")},
		},
		"bound, converted and carried": {
			file: small, feeds: gerun.Feeds{"x": opstest.T[float32]([]int{1, 2}, 1, 2)},
			options: []gerun.Option{
				gerun.Outputs("scaled", "size"), gerun.Bind("k", tensor.Vector[float32](2, 3)), gerun.Carry("scaled", "x"), gerun.OutputType("size", tensor.Float16),
			},
		},
		"tables from an asset":   {file: saved + "module", signature: "look_up", devices: 2, feeds: gerun.Feeds{"words": tensor.Vector("blue", "pink")}},
		"shards of a checkpoint": {file: saved + "session", feeds: gerun.Feeds{"word": tensor.Scalar("green")}},
		"a variable that counts": {file: saved + "module", signature: "count", feeds: gerun.Feeds{"state": tensor.Scalar[int32](3)}},
		"seeded random numbers":  {file: "../testdata/training/model.pb", options: []gerun.Option{gerun.Outputs("draws")}},
		"training on a dataset, over three devices": {
			file: "../examples/digits/train.pb", devices: 3, options: []gerun.Option{gerun.Init("start"), gerun.Targets("train"), gerun.Outputs("logits")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := op.Must(gerun.Load(c.file, gerun.Signature(c.signature)))
			here := compile(t, model, append(c.options, gerun.On(op.Must(streams.NewDevice(streams.DeviceSpec{Devices: c.devices}))))...).NewSession()
			away := compile(t, model, append(c.options, on(t, workers, c.devices))...).NewSession()
			for range 3 {
				got, err := away.Run(t.Context(), c.feeds)
				if err != nil {
					t.Fatal(err)
				}
				expectSame(t, got, op.Must(here.Run(t.Context(), c.feeds)))
			}
			variables := away.Variables()
			for name, want := range here.Variables() {
				opstest.Equal(t, variables[name], want)
			}
		})
	}
}

func layers(count, width int) *gerun.Model {
	return op.Must(gerun.LoadFS(fstest.MapFS{"layers.pbtxt": {Data: gt.Layers(count, width)}}, "layers.pbtxt"))
}

func row(width int, value float32) gerun.Feeds {
	return gerun.Feeds{"y0": op.Must(tensor.Wrap(slices.Repeat([]float32{value}, width), 1, width))}
}

func TestMapKeepsItsOrderAndReadsOnlyAsFarAheadAsItsWorkersNeed(t *testing.T) {
	const count, width, workers = 200, 8, 4
	addresses, model := startWorkers(t, workers), layers(4, width)
	here := compile(t, model)
	for _, devices := range []int{1, 2} {
		var mu sync.Mutex
		read, done, furthest := 0, 0, 0
		batches := func(yield func(gerun.Feeds, error) bool) {
			for i := 0; i < count && yield(row(width, float32(i)), nil); i++ {
				mu.Lock()
				read++
				furthest = max(furthest, read-done)
				mu.Unlock()
			}
		}
		for got, err := range compile(t, model, on(t, addresses, devices)).Map(t.Context(), batches) {
			if err != nil {
				t.Fatal(err)
			}
			expectSame(t, got, op.Must(here.Run(t.Context(), row(width, float32(done)))))
			mu.Lock()
			done++
			mu.Unlock()
		}
		if done != count || furthest < workers || furthest > 4*workers+1 {
			t.Errorf("%d devices gave %d results, and read up to %d batches ahead", devices, done, furthest)
		}
	}
}

func TestAModelIsSentOnceAndCompiledOnce(t *testing.T) {
	var log logbook
	workers := startWorkers(t, 1, log.option())
	for _, output := range []string{"y2", "y2", "y1"} {
		program := compile(t, layers(2, 4), gerun.Outputs(output), on(t, workers, 1))
		op.Must(program.Run(t.Context(), row(4, 1)))
		program.Close()
	}
	if sent, compiled := log.count("received a file"), log.count("compiled a model"); sent != 1 || compiled != 2 {
		t.Errorf("it was sent %d times, and compiled %d times for two sets of outputs", sent, compiled)
	}
}

func TestAnObserverHearsOfEveryDevice(t *testing.T) {
	program := compile(t, layers(2, 4), gerun.CutAt("y1"), on(t, startWorkers(t, 2), 2))
	tasks, sent, crossed := map[string]actors.TaskRecord{}, 0, 0
	began := time.Now()
	op.Must(program.Run(t.Context(), row(4, 1), gerun.Observe(actors.Observer{
		Task:     func(r actors.TaskRecord) { tasks[r.Lanes[r.Lane]+" "+r.Node.Name] = r },
		Sent:     func(actors.EventRecord) { sent++ },
		Received: func(actors.EventRecord) { crossed++ },
	})))
	for _, name := range []string{"compute/0 y1", "device0/link y1/MemcpyAsync", "device1/compute/0 y2"} {
		// The clocks are matched to within a round trip, which a busy machine can make long.
		if off := tasks[name].Start.Sub(began); off < -time.Second || off > time.Since(began)+time.Second {
			t.Errorf("%q is off by %s, among %v", name, off, tasks)
		}
	}
	if sent != 2 || crossed != 2 {
		t.Errorf("%d events were sent and %d received", sent, crossed)
	}
}

func TestErrorsAreThoseOfOneProcess(t *testing.T) {
	model, workers := op.Must(gerun.Load(small)), startWorkers(t, 2)
	here, away := compile(t, model, gerun.Outputs("one")), compile(t, model, gerun.Outputs("one"), on(t, workers, 2))
	for _, feeds := range []gerun.Feeds{{"n": tensor.Vector[int32](0)}, {"n": tensor.Scalar[int32](1)}, {}} {
		_, want := here.Run(t.Context(), feeds)
		_, got := away.Run(t.Context(), feeds)
		isNode := func(err error) bool { return errors.As(err, new(*gerun.NodeError)) }
		if got == nil || got.Error() != want.Error() || isNode(got) != isNode(want) || errors.Is(got, gerun.ErrInput) != errors.Is(want, gerun.ErrInput) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	into := tensor.Vector[int32](0)
	op.Must(away.Run(t.Context(), gerun.Feeds{"n": tensor.Vector[int32](5)}, gerun.Into(gerun.Feeds{"one": into})))
	opstest.Equal(t, into, tensor.Vector[int32](1))
	away.Close()
	if _, err := away.Run(t.Context(), gerun.Feeds{"n": into}); !errors.Is(err, gerun.ErrClosed) {
		t.Errorf("a closed program gave %v", err)
	}
}

func TestCancellingARunFreesItsWorker(t *testing.T) {
	oneAtATime := op.Must(streams.NewDevice(streams.DeviceSpec{ConcurrentRuns: 1}))
	model := op.Must(gerun.Load("../cmd/gerun/testdata/endless.pbtxt"))
	program := compile(t, model, gerun.Outputs("exit"), on(t, startWorkers(t, 1, remote.On(oneAtATime)), 1))
	op.Must(program.Run(t.Context(), gerun.Feeds{"start": tensor.Scalar(true)}))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := program.Run(ctx, gerun.Feeds{"start": tensor.Scalar(false)}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	op.Must(program.Run(t.Context(), gerun.Feeds{"start": tensor.Scalar(true)}))
}

func TestAWorkerAppliesItsOwnLimits(t *testing.T) {
	tiny := op.Must(streams.NewDevice(streams.DeviceSpec{MemoryBytes: 1000}))
	wide := func(rows int) gerun.Feeds { return gerun.Feeds{"y0": op.Must(tensor.New(tensor.Float32, rows, 8))} }
	for _, c := range []struct {
		option remote.Option
		feeds  gerun.Feeds
		words  string
	}{
		{remote.WithLimits(gerun.Limits{Nodes: 3}), wide(1), "--max-nodes"},
		{remote.WithLimits(gerun.Limits{TensorBytes: 1000}), wide(100), "--max-tensor-bytes"},
		{remote.WithLimits(gerun.Limits{TensorBytes: 1000}), wide(3 << 20), "bytes in one message"},
		{remote.On(tiny), wide(100), "--max-memory"},
		{remote.CacheBytes(100), wide(1), "--cache-bytes"},
	} {
		_, err := compile(t, layers(3, 8), on(t, startWorkers(t, 1, c.option), 1)).Run(t.Context(), c.feeds)
		if gt.ExpectError(t, err, c.words); !errors.Is(err, gerun.ErrLimit) {
			t.Errorf("%v is not a limit's error", err)
		}
	}
	workers := append(startWorkers(t, 1, remote.CacheBytes(100)), startWorkers(t, 1)...)
	op.Must(compile(t, layers(3, 8), on(t, workers, 1)).Run(t.Context(), wide(1))) // on the one that can
}

func TestAWorkerReadsNoFileNorSaysWhetherItExists(t *testing.T) {
	dir := t.TempDir()
	op.Check(os.WriteFile(filepath.Join(dir, "lines.txt"), []byte("a\nb"), 0o600))
	t.Chdir(filepath.Join(op.Must(os.Getwd()), ".."))
	model := op.Must(gerun.Load("testdata/training/model.pb", gerun.AllowRead(dir)))
	program := compile(t, model, gerun.Outputs("lines"), on(t, startWorkers(t, 1), 1))
	for _, file := range []string{filepath.Join(dir, "lines.txt"), filepath.Join(dir, "missing.txt"), "go.mod"} {
		_, err := program.Run(t.Context(), gerun.Feeds{"file": tensor.Scalar(file)})
		gt.ExpectError(t, err, "a worker reads and writes no file")
	}
}

func TestWhatWorkersCannotRunIsRefusedByCompile(t *testing.T) {
	workers := on(t, startWorkers(t, 1), 1)
	_, err := op.Must(gerun.LoadBytes(op.Must(os.ReadFile(small)))).Compile(t.Context(), gerun.Outputs("y"), workers)
	gt.ExpectError(t, err, "Load or LoadFS")
	_, err = op.Must(gerun.Load("../testdata/savedmodels/module", gerun.Signature("tally"))).Compile(t.Context(), workers)
	gt.ExpectError(t, err, "cannot run on workers", "table")
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	if _, err := remote.Listen(t.Context(), "0.0.0.0:0"); !errors.Is(err, remote.ErrNeedsTLS) {
		t.Errorf("listening everywhere gave %v", err)
	}
	_, err := remote.Listen(t.Context(), startWorkers(t, 1)[0])
	gt.ExpectError(t, err, "failed to listen")
}

func TestOnlyThisPackageLinksGRPC(t *testing.T) {
	for packages, want := range map[string]bool{".": true, ".. ../bench ../picture ../serve ../text": false} {
		listed := op.Must(exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output())
		if got := strings.Contains(string(listed), "google.golang.org/grpc"); got != want {
			t.Errorf("gRPC among the dependencies of %s: %t", packages, got)
		}
	}
}
