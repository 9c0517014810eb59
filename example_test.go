package gerun_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// must stands in for a caller's own handling of errors.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx := context.Background()
	model := must(gerun.Load("examples/digits/model.pb"))
	program := must(model.Compile(ctx, gerun.Outputs("digit")))
	defer program.Close()

	file := must(os.Open("examples/digits/seven.npy"))
	defer file.Close()
	results := must(program.Run(ctx, gerun.Feeds{"image": must(tensor.ReadNPY(file, 1<<20))}))
	fmt.Println(must(tensor.Data[int64](results.Get("digit"))))
	// Output: [7]
}

func ExampleProgram_Run_badInput() {
	ctx := context.Background()
	program := must(must(gerun.Load("examples/digits/model.pb")).Compile(ctx))
	defer program.Close()

	_, err := program.Run(ctx, gerun.Feeds{"image": tensor.Vector[float32](1, 2, 3)})
	fmt.Println(errors.Is(err, gerun.ErrInput), err)
	// Output: true bad input: "image" must be float32[?,8,8,1], but is float32[3]
}

func ExampleInto() {
	ctx := context.Background()
	program := must(must(gerun.Load("examples/digits/model.pb")).Compile(ctx, gerun.Outputs("probabilities")))
	defer program.Close()

	probabilities := make([]float32, 10)
	into := gerun.Into(map[string]*tensor.Tensor{"probabilities": must(tensor.Wrap(probabilities, 1, 10))})
	must(program.Run(ctx, gerun.Feeds{"image": must(tensor.New(tensor.Float32, 1, 8, 8, 1))}, into))
	var total float32
	for _, p := range probabilities {
		total += p
	}
	fmt.Printf("%.3f\n", total)
	// Output: 1.000
}

func ExampleCarry() {
	ctx := context.Background()
	files := fstest.MapFS{"sum.pbtxt": {Data: []byte(`
		node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
		node { name: "so_far" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
		node { name: "sum" op: "AddV2" input: "x" input: "so_far" }`)}}
	program := must(must(gerun.LoadFS(files, "sum.pbtxt")).Compile(ctx, gerun.Carry("sum", "so_far")))
	defer program.Close()

	session := program.NewSession()
	feeds := gerun.Feeds{"so_far": tensor.Scalar[int64](100)}
	for _, x := range []int64{1, 2, 3} {
		feeds["x"] = tensor.Scalar(x)
		results := must(session.Run(ctx, feeds))
		fmt.Println(must(tensor.Data[int64](results.Get("sum"))))
		delete(feeds, "so_far") // from now on it is carried
	}
	// Output:
	// [101]
	// [103]
	// [106]
}

func ExampleProgram_Map() {
	ctx := context.Background()
	program := must(must(gerun.Load("examples/digits/model.pb")).Compile(ctx, gerun.Outputs("digit")))
	defer program.Close()

	batches := func(yield func(gerun.Feeds, error) bool) {
		for _, size := range []int{4, 4, 1} {
			images, err := tensor.New(tensor.Float32, size, 8, 8, 1)
			if !yield(gerun.Feeds{"image": images}, err) {
				return
			}
		}
	}
	for results, err := range program.Map(ctx, batches) {
		fmt.Println(must(results, err).Get("digit"))
	}
	// Output:
	// int64[4]
	// int64[4]
	// int64[1]
}

// A service that takes inputs from anyone bounds what they may cost.
func ExampleOn() {
	ctx := context.Background()
	device := must(streams.NewDevice(streams.DeviceSpec{Cores: 2, MemoryBytes: 1 << 20, ConcurrentRuns: 8, QueuedRuns: 100}))
	program := must(must(gerun.Load("examples/digits/model.pb")).Compile(ctx, gerun.On(device)))
	defer program.Close()

	for _, size := range []int{10_000, 1} {
		_, err := program.Run(ctx, gerun.Feeds{"image": must(tensor.New(tensor.Float32, size, 8, 8, 1))})
		fmt.Println("a batch of", size, "is past a limit:", errors.Is(err, gerun.ErrLimit))
	}
	// Output:
	// a batch of 10000 is past a limit: true
	// a batch of 1 is past a limit: false
}

func ExampleSession_Steps() {
	ctx := context.Background()
	model := must(gerun.Load("examples/digits/train.pb"))
	program := must(model.Compile(ctx, gerun.Init("start"), gerun.Targets("train")))
	defer program.Close()

	session, steps := program.NewSession(), 0
	for _, err := range session.Steps(ctx, nil) {
		if err != nil {
			fmt.Println(err)
			return
		}
		steps++
	}
	fmt.Println(steps, "steps trained", session.Variables()["dense/kernel"])
	// Output: 600 steps trained float32[256,10]
}

// scale multiplies a float32 tensor by a factor.
type scale struct{ Factor float32 }

func (scale) Spec() graph.Spec { return graph.Spec{Name: "Scale", Inputs: 1, Outputs: 1} }

func (o scale) Run(c *op.Call) error {
	y := op.Values[float32](c.Output(0, tensor.Float32, c.In(0).Shape()...))
	for i, x := range op.Values[float32](c.In(0)) {
		y[i] = x * o.Factor
	}
	return nil
}

func ExampleFromGraph() {
	ctx := context.Background()
	g := graph.New()
	x := g.Add("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, -1)})
	g.Add("y", scale{Factor: 3}, x.Out(0))
	program := must(gerun.FromGraph(g).Compile(ctx))
	defer program.Close()

	results := must(program.Run(ctx, gerun.Feeds{"x": tensor.Vector[float32](1, 2)}))
	fmt.Println(must(tensor.Data[float32](results.Get("y"))))
	// Output: [3 6]
}

func ExampleWithOp() {
	ctx := context.Background()
	files := fstest.MapFS{"model.pbtxt": {Data: []byte(`
		node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
		node { name: "y" op: "Scale" input: "x" attr { key: "factor" value { f: 10 } } }`)}}
	model := must(gerun.LoadFS(files, "model.pbtxt", gerun.WithOp("Scale", func(node op.Definition) (op.Op, error) {
		factor := node.Attributes["factor"]
		if factor == nil || factor.DType() != tensor.Float32 || factor.Len() != 1 {
			return nil, errors.New(`want the number "factor"`)
		}
		return scale{Factor: op.Value[float32](factor)}, nil
	})))
	program := must(model.Compile(ctx))
	defer program.Close()

	results := must(program.Run(ctx, gerun.Feeds{"x": tensor.Vector[float32](1, 2)}))
	fmt.Println(must(tensor.Data[float32](results.Get("y"))))
	// Output: [10 20]
}
