package remote_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/remote"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func Example() {
	ctx := context.Background()
	worker, err := remote.Listen(ctx, "127.0.0.1:0") // as 'gerun worker' does
	if err != nil {
		log.Fatal(err)
	}
	defer worker.Close()
	model, err := gerun.Load("../examples/digits/model.pb")
	if err != nil {
		log.Fatal(err)
	}

	cluster, err := remote.Connect(ctx, []string{worker.Address()})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	device, err := cluster.Device(streams.DeviceSpec{}) // or Devices: 2, for a pipeline
	if err != nil {
		log.Fatal(err)
	}
	program, err := model.Compile(ctx, gerun.On(device))
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()

	image, err := tensor.New(tensor.Float32, 1, 8, 8, 1)
	if err != nil {
		log.Fatal(err)
	}
	results, err := program.Run(ctx, gerun.Feeds{"image": image})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results.Get("probabilities"))
	// Output: float32[1,10]
}
