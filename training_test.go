package gerun_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gerun/gerun"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

const trainingGraph = "testdata/training/model.pb"

func compileTraining(t *testing.T, model *gerun.Model, options ...gerun.Option) *gerun.Program {
	t.Helper()
	program, err := model.Compile(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func TestTrainingPipelinesAndLoopGradientsMatchTensorFlow(t *testing.T) {
	model := op.Must(gerun.LoadFS(os.DirFS("."), trainingGraph))
	training := compileTraining(t, model, gerun.Init("setup"), gerun.Targets("train")).NewSession()
	for range 3 {
		op.Must(training.Run(t.Context(), nil))
	}
	for _, name := range []string{"dense", "embedding", "interleave", "padded", "stacks", "lists"} {
		t.Run(name, func(t *testing.T) {
			session := compileTraining(t, model, gerun.Init("setup"), gerun.Outputs(name+"/got", name+"/want")).NewSession()
			op.Check(session.SetVariables(training.Variables()))
			results := op.Must(session.Run(t.Context(), nil))
			opstest.Equal(t, results.At(0), results.At(1))
		})
	}
}

func TestASeededNodeRepeatsInEachSession(t *testing.T) {
	program := compileTraining(t, op.Must(gerun.Load(trainingGraph)), gerun.Outputs("draws"))
	draw := func(s *gerun.Session) string { return op.Must(s.Run(t.Context(), nil)).At(0).Sample(4) }
	session := program.NewSession()
	if one, two, again := draw(session), draw(session), draw(program.NewSession()); one == two || one != again {
		t.Errorf("got %s and then %s, and in a new session %s", one, two, again)
	}
}

func TestAllowRead(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lines.txt")
	op.Check(os.WriteFile(file, []byte("a\r\nb\nc"), 0o600))
	count := func(options ...gerun.LoadOption) (gerun.Results, error) {
		program := compileTraining(t, op.Must(gerun.Load(trainingGraph, options...)), gerun.Outputs("lines"))
		return program.Run(t.Context(), gerun.Feeds{"file": tensor.Scalar(file)})
	}
	_, err := count()
	gt.ExpectError(t, err, "lines.txt", "--allow-read")
	opstest.Equal(t, op.Must(count(gerun.AllowRead(filepath.Dir(file)))).At(0), tensor.Scalar[int32](3))
	_, err = gerun.Load(trainingGraph, gerun.AllowRead(file))
	gt.ExpectError(t, err, "no such directory")
}
