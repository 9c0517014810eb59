package checkpoint

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

const labelsKey = "labels/.ATTRIBUTES/VARIABLE_VALUE"

func checkpointFiles(t *testing.T, model string) fstest.MapFS {
	t.Helper()
	folder, files := os.DirFS("../../../../testdata/savedmodels/"+model+"/variables"), fstest.MapFS{}
	names, _ := fs.Glob(folder, "*")
	for _, name := range names {
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func readSaved(files fs.FS, key, part string) (*tensor.Tensor, error) {
	c, err := Open(files, "variables", limit.Default)
	if err != nil {
		return nil, err
	}
	return c.Read(key, part)
}

func TestCheckpointReads(t *testing.T) {
	for _, c := range []struct {
		model, key, part string
		want             *tensor.Tensor
	}{
		{"module", labelsKey, "", tensor.Vector("cat", "", strings.Repeat("dog", 50))},
		{"module", labelsKey, "3 0,2", tensor.Vector("cat", "")},
		{"session", "bias", "", tensor.Scalar[float32](0.5)},
		{"session", "table", "2 200 -:98,3", opstest.T[float32]([]int{2, 3}, 98, 99, 100, 298, 299, 300)}, // across both pieces
	} {
		got, err := readSaved(checkpointFiles(t, c.model), c.key, c.part)
		if err != nil {
			t.Fatal(err)
		}
		opstest.Equal(t, got, c.want)
	}
	files := checkpointFiles(t, "session")
	for _, part := range []string{"2 200 -:199,2", "2 201 -:-", "2 200 -", "2 200 -:x"} {
		_, err := readSaved(files, "table", part)
		graphtest.ExpectError(t, err, "no part")
	}
	_, err := readSaved(files, "absent", "")
	graphtest.ExpectError(t, err, "variables.index", "absent")
}

func TestDamageIsNamedOrHarmless(t *testing.T) {
	for model, key := range map[string]string{"module": labelsKey, "session": "table"} {
		files := checkpointFiles(t, model)
		want, err := readSaved(files, key, "")
		if err != nil {
			t.Fatal(err)
		}
		for name, file := range files {
			sound := file.Data
			for i := range sound {
				file.Data = slices.Clone(sound)
				file.Data[i] ^= 0xa1
				if got, err := readSaved(files, key, ""); err != nil {
					graphtest.ExpectError(t, err, name)
				} else {
					opstest.Equal(t, got, want)
				}
				file.Data = sound[:i]
				_, err := readSaved(files, key, "")
				graphtest.ExpectError(t, err, name)
			}
			file.Data = sound
		}
	}
}
