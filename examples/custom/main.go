// Custom runs a model with an op and a pass that gerun does not have. It uses only public packages.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/tensor"
)

//go:embed model.pbtxt
var files embed.FS

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	model, err := gerun.LoadFS(files, "model.pbtxt", gerun.WithOp("NoiseGate", defineNoiseGate))
	if err != nil {
		return err
	}
	program, err := model.Compile(ctx, gerun.AddPasses(passes.Pass{Name: "JoinGates", Run: joinGates}))
	if err != nil {
		return err
	}
	defer program.Close()
	results, err := program.Run(ctx, gerun.Feeds{"samples": tensor.Vector[float32](0.05, -0.3, 0.75, -2)})
	if err != nil {
		return err
	}
	fmt.Println(results.Get("quiet").Sample(4))
	for _, task := range program.Plan().Streams[0].Tasks {
		if task.Node != nil && task.Node.Op == "NoiseGate" {
			fmt.Println("one task for", len(task.Node.Origins), "nodes")
		}
	}
	return nil
}
