package baseline

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gerun/gerun/bench"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
)

// version1 stands for the baselines that users keep: never change the file.
func version1(t *testing.T) (string, *Record) {
	t.Helper()
	text, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	record, err := Read(strings.NewReader("\uFEFF" + string(text)))
	if err != nil {
		t.Fatal(err)
	}
	return string(text), record
}

func TestVersion1KeepsEveryKey(t *testing.T) {
	text, record := version1(t)
	written, err := json.Marshal(record)
	var got, want map[string]any
	if err != nil || json.Unmarshal(written, &got) != nil || json.Unmarshal([]byte(text), &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v, want %s", written, err, text)
	}
}

func TestMediansOfRoundsAreCompared(t *testing.T) {
	_, record := version1(t)
	if got := record.Compare(&bench.Result{Rounds: []float64{9, 50, 1, 11}}); *got != (Comparison{Before: 8, After: 10, Change: 0.25, Least: -0.875}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnotherSetupIsRefused(t *testing.T) {
	text, record := version1(t)
	for _, c := range [][3]string{
		{`"version":1,"cpu":"Example CPU (amd64)"`, `"version":2,"cpu":{}`, "version 2"},
		{`"version":1,`, "", `no "version"`},
		{"Example", "Other", "cpu was"},
		{`"threads":2`, `"threads":4`, "threads was"},
		{"[1,3]", "[8,3]", `input "x" was "float32[8,3]"`},
		{`"link_latency_seconds":0`, `"link_latency_seconds":1`, "link was"},
		{"[8,7,90,8,7]", "[]", "round_medians_ms"},
	} {
		other, err := Read(strings.NewReader(strings.Replace(text, c[0], c[1], 1)))
		if err == nil {
			err = record.CheckComparable(other.Setup)
		}
		gt.ExpectError(t, err, c[2])
	}
}

func TestOutputsAndTargetsCountUnlessTheBaselineKeptNone(t *testing.T) {
	_, old := version1(t)
	now := old.Setup
	now.Outputs, now.Targets = []string{"y"}, []string{"train"}
	if err := now.CheckComparable(old.Setup); err != nil {
		t.Error(err)
	}
	other := now
	other.Outputs, other.Targets = []string{}, nil
	gt.ExpectError(t, now.CheckComparable(other), `outputs was "" and is "y"`, `targets was "" and is "train"`)
}

func TestNoiseIsLeftOutOfTheLeastChange(t *testing.T) {
	before := Record{Result: bench.Result{Rounds: []float64{8, 10, 90, 8, 7}}}
	if c := before.Compare(&bench.Result{Rounds: []float64{16, 10, 15, 30, 12}}); c.Change < 0.5 || c.Least != 0 {
		t.Errorf("a noisy result gave %+v", c)
	}
	if c := before.Compare(&bench.Result{Rounds: []float64{16, 15, 15, 16, 15}}); c.Least != 0.5 {
		t.Errorf("a slow result gave %+v", c)
	}
}
