package gerun_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

const savedModels = "testdata/savedmodels/"

func loadSaved(t *testing.T, folder string, options ...gerun.LoadOption) *gerun.Model {
	t.Helper()
	model, err := gerun.Load(folder, options...)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func compileSaved(t *testing.T, model *gerun.Model, options ...gerun.Option) *gerun.Program {
	t.Helper()
	program, err := model.Compile(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func expectStep(t *testing.T, session *gerun.Session, feeds, want gerun.Feeds) {
	t.Helper()
	results, err := session.Run(t.Context(), feeds)
	if err != nil {
		t.Error(err)
		return
	}
	for name, value := range want {
		opstest.Equal(t, results.Get(name), value)
	}
}

// copyOfSaved returns a folder that the test may damage.
func copyOfSaved(t *testing.T, name string) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(savedModels+name)); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestSavedModels(t *testing.T) {
	for name, c := range map[string]struct {
		path        string
		option      gerun.LoadOption
		feeds, want gerun.Feeds
	}{
		"a variable in a loop": {
			path: "module", feeds: gerun.Feeds{"x": tensor.Vector[float32](1, 2)}, want: gerun.Feeds{"y": tensor.Vector[float32](4, 18)},
		},
		"by its main file": {
			path: "dense/saved_model.pb", feeds: gerun.Feeds{"x": opstest.T[float32]([]int{1, 2}, 1, 1)},
			want: gerun.Feeds{"output_0": opstest.T[float32]([]int{1, 2}, 3.5, 0)},
		},
		"tables from an asset and from the checkpoint": {
			path: "module/", option: gerun.Signature("look_up"), feeds: gerun.Feeds{"words": tensor.Vector("blue", "pink")},
			want: gerun.Feeds{"ids": tensor.Vector[int64](2, -1), "pairs": opstest.T[float32]([]int{2, 2}, 1, 2, 0, 0), "size": tensor.Scalar[int64](1)},
		},
		"shards, slices and an inner tensor as the input": {
			path: "session", feeds: gerun.Feeds{"word": tensor.Scalar("green")}, want: gerun.Feeds{"column": tensor.Vector[float32](100.5, 300.5)},
		},
		"tags": {
			path: "session", option: gerun.Tags("cpu", "train"),
			feeds: gerun.Feeds{"by": tensor.Scalar[float32](2)}, want: gerun.Feeds{"bias": tensor.Scalar[float32](2.5)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.option == nil {
				c.option = gerun.Signature("")
			}
			expectStep(t, compileSaved(t, loadSaved(t, savedModels+c.path, c.option)).NewSession(), c.feeds, c.want)
		})
	}
}

func TestSavedModelInAnArchive(t *testing.T) {
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	op.Check(writer.AddFS(os.DirFS(savedModels)))
	op.Check(writer.Close())
	archive := op.Must(zip.NewReader(bytes.NewReader(zipped.Bytes()), int64(zipped.Len())))
	model, err := gerun.LoadFS(archive, "session")
	if err != nil {
		t.Fatal(err)
	}
	expectStep(t, compileSaved(t, model).NewSession(), gerun.Feeds{"word": tensor.Scalar("red")}, gerun.Feeds{"column": tensor.Vector[float32](99.5, 299.5)})
}

func TestSessionsStartFromTheCheckpoint(t *testing.T) {
	counter := compileSaved(t, loadSaved(t, savedModels+"module", gerun.Signature("count")))
	tally := compileSaved(t, loadSaved(t, savedModels+"module", gerun.Signature("tally")))
	var sessions sync.WaitGroup
	for range 3 {
		sessions.Go(func() {
			counting, tallying := counter.NewSession(), tally.NewSession()
			for step := range int32(2) {
				expectStep(t, counting, gerun.Feeds{"state": tensor.Scalar[int32](3)}, gerun.Feeds{"state": tensor.Scalar(16 + 3*step)})
				expectStep(t, tallying, gerun.Feeds{"words": tensor.Vector("old", "new")}, gerun.Feeds{"counts": tensor.Vector(int64(6+step), int64(1+step))})
			}
		})
	}
	sessions.Wait()
}

func TestOneKeyCarriesState(t *testing.T) {
	session := compileSaved(t, loadSaved(t, savedModels+"module", gerun.Signature("count")), gerun.Carry("state", "state")).NewSession()
	expectStep(t, session, gerun.Feeds{"state": tensor.Scalar[int32](1)}, gerun.Feeds{"state": tensor.Scalar[int32](12)})
	expectStep(t, session, nil, gerun.Feeds{"state": tensor.Scalar[int32](35)})
}

func TestUnwrittenVariablesAreConstants(t *testing.T) {
	model := loadSaved(t, savedModels+"module")
	x, scale := gerun.Feeds{"x": tensor.Vector[float32](1, 1)}, gerun.Feeds{"scale": tensor.Vector[float32](5, 6)}
	readsVariables := func(p *gerun.Program) bool { return strings.Contains(p.Plan().String(), "ReadVariable") }

	frozen := compileSaved(t, model)
	opstest.Equal(t, frozen.NewSession().Variables()["scale"], tensor.Vector[float32](2, 3))
	graphtest.ExpectError(t, frozen.NewSession().SetVariables(scale), "scale", "Settable")

	settable := compileSaved(t, model, gerun.Settable("scale"))
	session := settable.NewSession()
	expectStep(t, session, x, gerun.Feeds{"y": tensor.Vector[float32](4, 9)})
	if err := session.SetVariables(scale); err != nil {
		t.Fatal(err)
	}
	expectStep(t, session, x, gerun.Feeds{"y": tensor.Vector[float32](25, 36)})
	if readsVariables(frozen) || !readsVariables(settable) {
		t.Errorf("only the second plan should read a variable:\n%s\n%s", frozen.Plan(), settable.Plan())
	}
}

func TestFilesAreReadOnceAndOnlyIfNeeded(t *testing.T) {
	folder := copyOfSaved(t, "module")
	tables := loadSaved(t, folder, gerun.Signature("look_up"))
	compiled := compileSaved(t, tables)
	op.Check(os.Remove(filepath.Join(folder, "assets", "words.txt")))
	expectStep(t, compiled.NewSession(), gerun.Feeds{"words": tensor.Vector("green")}, gerun.Feeds{"ids": tensor.Vector[int64](1)})
	compileSaved(t, loadSaved(t, folder))
	_, err := tables.Compile(t.Context())
	graphtest.ExpectError(t, err, "words.txt")
}

func TestDamagedCheckpointIsNamed(t *testing.T) {
	const shard = "variables.data-00001-of-00002"
	folder := copyOfSaved(t, "session")
	op.Check(os.WriteFile(filepath.Join(folder, "variables", shard), []byte("oops"), 0o600))
	_, err := loadSaved(t, folder).Compile(t.Context())
	graphtest.ExpectError(t, err, shard, "checksum")
}

func TestSavedModelInTextForm(t *testing.T) {
	model, err := gerun.LoadFS(fstest.MapFS{"saved_model.pbtxt": {Data: []byte(`meta_graphs {
	  graph_def { node { name: "file" op: "Placeholder" } }
	  collection_def { key: "saved_model_assets" value { any_list { value {
	    [type.googleapis.com/tensorflow.AssetFileDef] { tensor_info { name: "file:0" } filename: "a.txt" }
	  } } } }
	}`)}}, ".")
	if err != nil {
		t.Fatal(err)
	}
	_, err = model.Compile(t.Context())
	graphtest.ExpectError(t, err, "without signatures")
	expectStep(t, compileSaved(t, model, gerun.Outputs("file")).NewSession(), nil, gerun.Feeds{"file": tensor.Scalar("assets/a.txt")})
}

func TestLoadSaysWhatToChoose(t *testing.T) {
	_, err := gerun.Load(savedModels+"module", gerun.Signature("serve"))
	graphtest.ExpectError(t, err, "--signature", `"look_up" "serving_default"`)
	_, err = gerun.Load(savedModels+"session", gerun.Tags("train"))
	graphtest.ExpectError(t, err, "--tags", `"cpu,train"`)
	_, err = gerun.Load(savedModels)
	graphtest.ExpectError(t, err, "no saved_model.pb", "subfolder")
}

func TestOtherFormatsSayHowToConvert(t *testing.T) {
	for _, c := range [][4]string{
		{"m.h5", "\x89HDF\r\n\x1a\n", "HDF5", "export"}, {"m.pb", "\x89HDF\r\n\x1a\n", "HDF5", "export"},
		{"m.keras", "PK", "Keras", "export"}, {"m", "\x1c\x00\x00\x00TFL3", "Lite", "convert"},
	} {
		_, err := gerun.LoadFS(fstest.MapFS{c[0]: {Data: []byte(c[1])}}, c[0])
		graphtest.ExpectError(t, err, slices.Concat(c[:1], c[2:])...)
	}
}
