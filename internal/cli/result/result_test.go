package result

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"testing"

	"github.com/gerun/gerun/internal/cli/rows"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

func TestAnOutputWithoutScoresIsNotRanked(t *testing.T) {
	empty, _ := tensor.New(tensor.Float32, 3, 0)
	err := JSON{Writer: io.Discard, Top: Top{K: 1}}.Add(Part{Step: Once, Outputs: []Output{{empty, "y", rows.Whole}}})
	gt.ExpectError(t, err, "no output with scores")
}

func TestIDsAreSavedThoughTheFirstRowHasNone(t *testing.T) {
	var file bytes.Buffer
	arrays := NewNPZ(&file, filepath.Join(t.TempDir(), "saved.npz"), "id")
	defer arrays.Discard()
	for row, id := range []json.RawMessage{nil, []byte(`"b"`), nil, []byte("4")} {
		part := Part{Rows: 1, First: row, IDs: []json.RawMessage{id}, Outputs: []Output{{tensor.Vector[float32](1), "y", 0}}}
		if err := arrays.Add(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := arrays.Finish(); err != nil {
		t.Fatal(err)
	}
	saved, err := tensor.ReadNPZ(bytes.NewReader(file.Bytes()), int64(file.Len()), 0)
	if err != nil || saved["id"] == nil || saved["id"].Sample(4) != `["" "b" "" "4"]` {
		t.Errorf("got %v, %v", saved, err)
	}
}
