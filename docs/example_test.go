package docs_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/tensor"
)

// The manual quotes these examples. They run from the repository's root, as its commands do.
func init() {
	if err := os.Chdir(".."); err != nil {
		log.Fatal(err)
	}
}

func Example_run() {
	ctx, pixels := context.Background(), make([]float32, 64)

	model, err := gerun.Load("examples/digits/model.pb") // or an ONNX file, or a SavedModel
	if err != nil {
		log.Fatal(err)
	}
	program, err := model.Compile(ctx) // safe for any number of goroutines
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()

	image, err := tensor.Wrap(pixels, 1, 8, 8, 1) // no copy
	if err != nil {
		log.Fatal(err)
	}
	results, err := program.Run(ctx, gerun.Feeds{"image": image})
	if err != nil {
		log.Fatal(err)
	}
	probabilities, err := tensor.Data[float32](results.Get("probabilities"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(probabilities), "classes")
	// Output: 10 classes
}

func Example_batches() {
	ctx := context.Background()
	program, err := loadDigits().Compile(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()

	batches := func(yield func(gerun.Feeds, error) bool) {
		images, err := tensor.New(tensor.Float32, 64, 8, 8, 1)
		yield(gerun.Feeds{"image": images}, err)
	}
	for results, err := range program.Map(ctx, batches) { // batches is an iter.Seq2[gerun.Feeds, error]
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(results.Get("digit"))
	}
	// Output: int64[64]
}

func Example_train() {
	ctx := context.Background()
	model, err := gerun.Load("examples/digits/train.pb")
	if err != nil {
		log.Fatal(err)
	}
	program, err := model.Compile(ctx, gerun.Init("start"), gerun.Targets("train"), gerun.Outputs("metrics"))
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()

	session := program.NewSession()
	var metrics []*tensor.Tensor
	for results, err := range session.Steps(ctx, nil) { // until the data ends
		if err != nil {
			log.Fatal(err)
		}
		metrics = append(metrics, results.Get("metrics"))
	}
	weights := session.Variables()
	fmt.Println(len(metrics), "steps trained", weights["dense/kernel"])
	// Output: 600 steps trained float32[256,10]
}

func Example_signature() {
	model, err := gerun.Load("testdata/savedmodels/dense", gerun.Signature("serving_default"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(model.Inputs()), "input")
	// Output: 1 input
}

func Example_metrics() {
	ctx, model := context.Background(), loadDigits()
	registry := prometheus.NewRegistry()
	program, err := model.Compile(ctx, gerun.Metrics(registry, "digits"))
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() == "gerun_steps_total" {
			fmt.Println(family.GetMetric()[0].GetLabel()[0].GetValue())
		}
	}
	// Output: digits
}

func loadDigits() *gerun.Model {
	model, err := gerun.Load("examples/digits/model.pb")
	if err != nil {
		log.Fatal(err)
	}
	return model
}
