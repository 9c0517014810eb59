package main

import (
	"errors"
	"strings"
	"testing"
)

func TestStatusTellsUsageFromFailure(t *testing.T) {
	const model = "../../examples/digits/model.pb"
	for line, want := range map[string]int{
		"--help":                                0,
		"fly":                                   statusUsage,
		"run":                                   statusUsage,
		"run --frobnicate " + model:             statusUsage,
		"run --steps some " + model:             statusUsage,
		"run --threads -1 " + model:             statusUsage,
		"run --output-type float17 " + model:    statusUsage,
		"run --output-format HWCN " + model:     statusUsage,
		"bench --runs -1 " + model:              statusUsage,
		"run --save out.xlsx " + model:          statusUsage,
		"run --max-nodes 0 " + model:            statusUsage,
		"run --max-memory 1,5GB " + model:       statusUsage,
		"compile --timeout -1s " + model:        statusUsage,
		"run missing.pb":                        statusFailure,
		"run --output nothing_like_it " + model: statusFailure,
	} {
		var stdout, stderr strings.Builder
		if got := execute(t.Context(), strings.Fields(line), console{nil, &stdout, &stderr}); got != want || (want != 0) != (stdout.Len() == 0) {
			t.Errorf("gerun %s: status %d, want %d; printed %q and %q", line, got, want, &stdout, &stderr)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space is left") }

func TestUnprintedResultsAreAFailure(t *testing.T) {
	const model = " ../../examples/digits/model.pb"
	for _, line := range []string{
		"--help", "--version", "completion bash", "inspect" + model, "compile --json" + model, "bench --runs 1" + model,
		"run --input ../../examples/digits/seven.npy" + model,
	} {
		var stderr strings.Builder
		if got := execute(t.Context(), strings.Fields(line), console{nil, fullDisk{}, &stderr}); got != statusFailure || !strings.Contains(stderr.String(), "no space") {
			t.Errorf("gerun %s: status %d, and said %q", line, got, &stderr)
		}
	}
}
