package gerun_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The scripts beside the archives say what each model holds.
func TestOpsMatchTheirRuntimes(t *testing.T) {
	for _, runtime := range []string{"tensorflow", "onnx"} {
		archive := op.Must(zip.OpenReader("testdata/reference/" + runtime + ".zip"))
		for _, file := range archive.File {
			t.Run(file.Name, func(t *testing.T) { checkReference(t, archive, file.Name) })
		}
		op.Check(archive.Close())
	}
}

func checkReference(t *testing.T, files fs.FS, name string) {
	model, content := op.Must(gerun.LoadFS(files, name)), op.Must(fs.ReadFile(files, name))
	names := []string{"got/0", "want/0"}
	for i := 1; bytes.Contains(content, fmt.Append(nil, "want/", i)); i++ {
		names = append(names, fmt.Sprint("got/", i), fmt.Sprint("want/", i))
	}
	results, err := compileTraining(t, model, gerun.Outputs(names...)).Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(names); i += 2 {
		got, want := results.At(i), results.At(i+1)
		if !want.DType().IsFloat() || got.String() != want.String() {
			t.Run(names[i], func(t *testing.T) { opstest.Equal(t, got, want) })
			continue
		}
		wide := func(x *tensor.Tensor) []float64 { return op.Values[float64](opstest.ConvertedTo(tensor.Float64, x)) }
		if !slices.EqualFunc(wide(got), wide(want), func(a, b float64) bool {
			return a == b || math.IsNaN(a) && math.IsNaN(b) || !math.IsInf(b, 0) && math.Abs(a-b) <= 1e-5+1e-4*math.Abs(b)
		}) {
			t.Errorf("%s is %s, want %s", names[i], got.Sample(24), want.Sample(24))
		}
	}
}
