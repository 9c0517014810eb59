package fuzz

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

var (
	findings  = flag.String("findings", "", "write each kind of fault to this `folder` and go on, instead of failing")
	moreSeeds = flag.String("seeds", "", "also start from the .onnx and .pb files in this `folder`")
)

const (
	timeout       = 200 * time.Millisecond
	patience      = 20 * time.Second // wide, for a busy machine
	deviceBytes   = 16 << 20
	mostAllocated = 512 << 20
)

var small = gerun.Limits{TensorBytes: 1 << 20, Nodes: 5000, Nesting: 12}

// device serves all inputs, as a service's would. A program stays open on it, since starting it costs more than most inputs do.
var device = sync.OnceValue(func() *streams.Device {
	d, g := op.Must(streams.NewDevice(streams.DeviceSpec{Cores: 2, MemoryBytes: deviceBytes, NoSpin: true})), graph.New()
	g.Add("constant", graph.Const{Value: tensor.Scalar(true)})
	op.Must(gerun.FromGraph(g).Compile(context.Background(), gerun.On(d)))
	return d
})

// judge fails if work panics, reports a panic, hangs, keeps device memory, or allocates far more than the limits allow.
func judge(t *testing.T, input []byte, work func() error) {
	t.Helper()
	inUse := device().Memory().InUse
	before, done := allocated(), make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panicked: %v\n%s", cause, debug.Stack())
			}
		}()
		done <- work()
	}()
	select {
	case err := <-done:
		if message := fmt.Sprint(err); strings.Contains(message, "panicked: ") || strings.Contains(message, "runtime error: ") {
			report(t, input, message)
		} else if kept := device().Memory().InUse - inUse; kept != 0 {
			report(t, input, fmt.Sprintf("kept %d bytes of the device, and ended with: %s", kept, message))
		} else if spent := allocated() - before; spent > mostAllocated {
			report(t, input, fmt.Sprintf("allocated %d bytes, and ended with: %s", spent, message))
		}
	case <-time.After(patience):
		stacks := make([]byte, 1<<16)
		report(t, input, "hung:\n"+string(stacks[:runtime.Stack(stacks, true)]))
		t.FailNow() // the work still holds a core
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// particulars are the parts of a message that differ between two faults of one kind.
var particulars = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|0x[0-9a-f]+|\d+|(?m:; inputs.*$)`)

func report(t *testing.T, input []byte, fault string) {
	t.Helper()
	if *findings == "" {
		t.Fatal(fault)
	}
	kind := sha256.Sum256([]byte(particulars.ReplaceAllString(fault, "")))
	name := filepath.Join(*findings, fmt.Sprintf("%x", kind[:4]))
	for extension, data := range map[string][]byte{".txt": []byte(fault), ".input": input} {
		if err := os.WriteFile(name+extension, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func oneFile(name string, data []byte) fs.FS { return fstest.MapFS{name: {Data: data}} }

// exercise loads and compiles a model within small bounds, and runs two steps on made-up inputs.
func exercise(files fs.FS, name string, options ...gerun.LoadOption) error {
	return exerciseFor(timeout, files, name, options...)
}

func exerciseFor(timeout time.Duration, files fs.FS, name string, options ...gerun.LoadOption) error {
	model, err := gerun.LoadFS(files, name, append([]gerun.LoadOption{gerun.WithLimits(small)}, options...)...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	program, err := model.Compile(ctx, gerun.On(device()))
	if err != nil {
		return err
	}
	defer program.Close()
	feeds := gerun.Feeds{}
	for _, input := range program.Plan().Inputs {
		if feeds[input.Name], err = madeUp(input); err != nil {
			return err
		}
	}
	session := program.NewSession()
	if _, err = session.Run(ctx, feeds); err == nil {
		_, err = session.Run(ctx, feeds)
	}
	return err
}

// madeUp returns a tensor that fits the input, of numbers small enough to serve as indices.
func madeUp(input gerun.Input) (*tensor.Tensor, error) {
	shape, dtype := slices.Clone(input.Desc.Shape), input.Desc.DType
	for i, size := range shape {
		if size < 0 {
			shape[i] = 2
		}
	}
	if dtype == tensor.Unknown {
		dtype = tensor.Float32
	}
	count, err := shape.Count()
	if err != nil || count > 1<<16 {
		return nil, fmt.Errorf("input %q is too large to make up", input.Name)
	}
	values := make([]int32, count)
	for i := range values {
		values[i] = int32((i + 1) % 3)
	}
	numbers, err := tensor.Wrap(values, shape...)
	if err != nil {
		return nil, err
	}
	t, err := tensor.New(dtype, shape...)
	if err == nil && dtype.IsPlain() {
		err = tensor.Copy(t, numbers)
	}
	return t, err
}
