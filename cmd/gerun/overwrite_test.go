package main

import (
	"regexp"
	"strings"
	"testing"
)

// The guard against writing over a file knows a flag's part from its help.
func TestFlagsThatSaveAFileSaySoFirst(t *testing.T) {
	saving := regexp.MustCompile(`(?m)^ +--(save\S*|trace|report) \S*FILE\S* +(\w+)`)
	found := 0
	for _, command := range []string{"run", "bench"} {
		var help strings.Builder
		execute(t.Context(), []string{command, "--help"}, console{nil, &help, &help})
		for _, flag := range saving.FindAllStringSubmatch(help.String(), -1) {
			found++
			if flag[2] != "write" {
				t.Errorf(`the help of %s --%s starts with %q, not "write"`, command, flag[1], flag[2])
			}
		}
	}
	if found == 0 {
		t.Error("found no flag that saves a file")
	}
}
