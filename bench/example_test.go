package bench_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func ExampleRun() {
	ctx := context.Background()
	model, err := gerun.Load("../examples/digits/model.pb")
	if err != nil {
		log.Fatal(err)
	}
	program, err := model.Compile(ctx, gerun.Outputs("probabilities"))
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()
	image, err := tensor.New(tensor.Float32, 1, 8, 8, 1)
	if err != nil {
		log.Fatal(err)
	}

	result, err := bench.Run(ctx, program, gerun.Feeds{"image": image}, bench.Options{Warmup: 3, Runs: 20, Profile: true})
	if err != nil {
		log.Fatal(err)
	}
	// The times differ from run to run: see result.Latency.P50, and each node's Milliseconds.
	fmt.Println(result.Runs, "timed runs")
	for _, node := range result.Profile.Nodes {
		if node.Op == "Softmax" {
			fmt.Println(node.Name, "is computed", node.Calls, "time in each")
		}
	}
	// Output:
	// 20 timed runs
	// probabilities is computed 1 time in each
}

func ExampleSimulate() {
	ctx := context.Background()
	model, err := gerun.Load("../examples/digits/model.pb")
	if err != nil {
		log.Fatal(err)
	}
	image, err := tensor.New(tensor.Float32, 1, 8, 8, 1)
	if err != nil {
		log.Fatal(err)
	}
	device, err := streams.NewDevice(streams.DeviceSpec{ComputeUnits: 4, UnitFLOPsPerSecond: 1e9, LaunchSeconds: 1e-5})
	if err != nil {
		log.Fatal(err)
	}
	program, err := model.Compile(ctx, gerun.On(device))
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()
	result, err := bench.Simulate(ctx, program, gerun.Feeds{"image": image}, bench.SimulateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ms, and at best %.1f ms\n", result.Latency, result.LowerBound)
	// Output: 0.1 ms, and at best 0.1 ms
}
