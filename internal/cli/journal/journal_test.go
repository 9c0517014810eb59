package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/cli/result"
	"github.com/gerun/gerun/tensor"
)

type described []string

func (d *described) Add(p result.Part) error {
	*d = append(*d, fmt.Sprint(p.Step, p.First, p.Rows, p.IDs, p.Outputs[0].Sample(4), p.Outputs[1].Sample(4)))
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Wherever a crash cuts the file, the whole batches before that come back, and the rest can be added.
func TestAJournalCutAnywhereResumes(t *testing.T) {
	destination, run := filepath.Join(t.TempDir(), "out.npz"), Identity{"the model": 1}
	const batches = 2
	complete := func() (got described, resumedAt int) {
		j, err := Open(destination)
		must(t, err)
		defer j.Close()
		done, err := j.Resume(run, &got)
		must(t, err)
		for step := done.Batches; step < batches; step++ {
			part := result.Part{Step: step, First: 2 * step, Rows: 2, IDs: []json.RawMessage{nil, []byte("7")}, Outputs: []result.Output{
				{Tensor: tensor.Vector("\xff\x00", "\n"), Name: "text"}, {Tensor: tensor.Vector(int64(step), 10), Name: "n"},
			}}
			must(t, got.Add(part))
			must(t, j.Add(part, Progress{Batches: step + 1, Rows: 2*step + 2}))
		}
		return got, done.Batches
	}
	want, _ := complete()
	whole, err := os.ReadFile(Path(destination))
	must(t, err)
	seen := map[int]bool{}
	for size := len(signature); size <= len(whole); size++ {
		must(t, os.WriteFile(Path(destination), whole[:size], 0o600))
		got, resumedAt := complete()
		seen[resumedAt] = true
		if after, _ := os.ReadFile(Path(destination)); !slices.Equal(got, want) || !slices.Equal(after, whole) {
			t.Fatalf("cut at %d: got %q, want %q", size, got, want)
		}
	}
	if len(seen) != batches+1 {
		t.Errorf("resumed after %v batches only", seen)
	}
}
