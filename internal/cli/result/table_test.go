package result

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/cli/rows"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

func TestTextThatASpreadsheetWouldRunStaysText(t *testing.T) {
	var got strings.Builder
	table := &Table{Writer: &got, Separator: ',', ID: "id"}
	err := table.Add(Part{Rows: 4, IDs: []json.RawMessage{[]byte(`"=A1"`), []byte("-5"), nil, []byte(`"\tx"`)}, Outputs: []Output{
		{tensor.Vector("+1+1", " @SUM(1,2)", "-inf", "a=b"), "=text", 0}, {tensor.Vector[float32](-1.5, 0, 1, 2), "n", 0},
	}})
	want := "id,'=text,n\n'=A1,'+1+1,-1.5\n-5,\"' @SUM(1,2)\",0\n,'-inf,1\n'\tx,a=b,2\n"
	if err != nil || got.String() != want {
		t.Errorf("got %q, %v, want %q", got.String(), err, want)
	}
}

func TestColumnsAreNamedByTheModelsClasses(t *testing.T) {
	scores, _ := tensor.Wrap([]float32{0.25, 0.75}, 1, 2)
	own := func(string) []string { return []string{"no", "=yes"} }
	for k, want := range []string{"p[no],p[=yes]\n0.25,0.75\n", "p.top1.index,p.top1.label,p.top1.score\n1,'=yes,0.75\n"} {
		var got strings.Builder
		table := &Table{Writer: &got, Separator: ',', Top: Top{K: k, Own: own}}
		if err := table.Add(Part{Step: Once, Outputs: []Output{{scores, "p", rows.Whole}}}); err != nil || got.String() != want {
			t.Errorf("got %q, %v, want %q", got.String(), err, want)
		}
		wider, _ := tensor.New(tensor.Float32, 1, 3)
		gt.ExpectError(t, table.Add(Part{Step: Once, Outputs: []Output{{wider, "p", rows.Whole}}}), "one table cannot hold")
	}
}

func TestLabelFiles(t *testing.T) {
	for _, text := range []string{
		`["cat", "dog"]`, `{"1": "dog", "0": "cat"}`, `{"id2label": {"0": "cat", "1": "dog"}, "hidden_size": 8}`,
		`{"0": ["n01", "cat"], "1": ["n02", "dog"]}`, `{"dog": 1, "cat": 0}`,
	} {
		if got, err := labelsFromJSON([]byte(text)); err != nil || !slices.Equal(got, []string{"cat", "dog"}) {
			t.Errorf("%s gave %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		`{"1": "cat"}`: "class 0 has no label", `["cat", null]`: "class 1 has no label", `{"cat": 0, "dog": 0}`: "class 1 has no label",
		`{"model_type": "bert", "hidden_size": 8}`: "id2label", `{}`: "no labels",
	} {
		_, err := labelsFromJSON([]byte(text))
		gt.ExpectError(t, err, want)
	}
}
