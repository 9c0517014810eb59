package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The first release wrote the files in this folder. Its make.sh says how.
const releasedFolder = "testdata/released/"

func releasedFile(name string) []byte { return op.Must(os.ReadFile(releasedFolder + name)) }

func mustPrint(t *testing.T, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := execute(t.Context(), args, console{nil, &stdout, &stderr}); status != 0 {
		t.Fatalf("gerun %s ended with status %d: %s", args, status, &stderr)
	}
	return stdout.Bytes()
}

func TestReleasedFlagsRemain(t *testing.T) {
	for line := range strings.Lines(string(releasedFile("flags.txt"))) {
		words := strings.Fields(line) // the command, the flag, and the name of its value if it takes one
		var printed strings.Builder
		execute(t.Context(), words[:2], console{nil, &printed, &printed})
		asksForValue := strings.Contains(printed.String(), "flag needs an argument")
		if strings.Contains(printed.String(), "unknown flag") || asksForValue != (len(words) > 2) {
			t.Errorf("the release took %s, but now: %s", words, &printed)
		}
	}
}

// One of the commands compares with the baseline that the release wrote.
func TestReleasedJSONKeysRemain(t *testing.T) {
	for line := range strings.Lines(string(releasedFile("commands.txt"))) {
		words := strings.Fields(line) // the file, and the arguments that printed it
		t.Run(words[0], func(t *testing.T) {
			present := keysOf(t, mustPrint(t, words[1:]...))
			for key := range keysOf(t, releasedFile(words[0])) {
				// Every op of that model has since been added. The keys are checked on custom.json.
				emptied := words[0] == "inspect.json" && strings.HasPrefix(key, ".unsupported[]")
				if !present[key] && !emptied {
					t.Errorf("%s is gone", key)
				}
			}
		})
	}
}

// keysOf returns the path and type of each value in a JSON document, as in ".latency_ms.p50 (float64)".
func keysOf(t *testing.T, document []byte) map[string]bool {
	t.Helper()
	var root any
	if err := json.Unmarshal(document, &root); err != nil {
		t.Fatal(err)
	}
	keys := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		keys[fmt.Sprintf("%s (%T)", path, value)] = true
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				walk(path+"[]", element)
			}
		case map[string]any:
			for key, field := range value {
				if path == ".passes[].ops" { // these keys are whichever ops the passes left
					key = "*"
				}
				walk(path+"."+key, field)
			}
		}
	}
	walk("", root)
	return keys
}

func TestAReleasedDeviceFileOpensWhole(t *testing.T) {
	var stored map[string]any
	var result struct{ Device map[string]any }
	op.Check(json.Unmarshal(releasedFile("device.json"), &stored))
	printed := mustPrint(t, "bench", "../../examples/digits/model.pb", "--runs", "1", "--device", releasedFolder+"device.json", "--json")
	op.Check(json.Unmarshal(printed, &result))
	for key, want := range stored {
		if got := result.Device[key]; got != want {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
}

func TestReleasedVariablesOpenWhole(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "again.npz")
	printed := mustPrint(t, "run", "../../examples/digits/train.pb", "--init", "start", "--output", "global_step",
		"--load-variables", releasedFolder+"variables.npz", "--save-variables", saved)
	if !bytes.HasSuffix(printed, []byte(" 3\n")) {
		t.Errorf("the release took 3 steps, but got %s", printed)
	}
	read := func(archive []byte) map[string]*tensor.Tensor {
		return op.Must(tensor.ReadNPZ(bytes.NewReader(archive), int64(len(archive)), 1<<20))
	}
	again := read(op.Must(os.ReadFile(saved)))
	for name, want := range read(releasedFile("variables.npz")) {
		if again[name] == nil {
			t.Fatalf("%s was lost", name)
		}
		opstest.Equal(t, again[name], want)
	}
}
