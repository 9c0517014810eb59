package main

import (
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
		"run missing.pb":                        statusFailure,
		"run --output nothing_like_it " + model: statusFailure,
	} {
		var stdout, stderr strings.Builder
		if got := execute(t.Context(), strings.Fields(line), &stdout, &stderr); got != want || (want != 0) != (stdout.Len() == 0) {
			t.Errorf("gerun %s: status %d, want %d; printed %q and %q", line, got, want, &stdout, &stderr)
		}
	}
}
