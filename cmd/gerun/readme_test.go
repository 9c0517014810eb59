package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestREADME runs each console block's command, and compares what it prints with the rest of the block.
func TestREADME(t *testing.T) {
	t.Chdir("../..")
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(readme), "\r\n", "\n")
	examples := regexp.MustCompile("(?m)^\\$ (?:go run ./cmd/)?gerun (.*)\n((?:[^$`\n].*\n|\n)*)").FindAllStringSubmatch(text, -1)
	if len(examples) == 0 {
		t.Fatal("the README has no console example")
	}
	// The last digits of a float depend on the processor.
	lastDigits := regexp.MustCompile(`(\.\d\d)\d* *`)
	rounded := func(s string) string { return lastDigits.ReplaceAllString(s, "$1 ") }
	for _, example := range examples {
		var stdout, stderr strings.Builder
		if status := execute(t.Context(), strings.Fields(example[1]), console{nil, &stdout, &stderr}); status != 0 || rounded(stdout.String()) != rounded(example[2]) {
			t.Errorf("gerun %s: status %d, and printed\n%s%s\nwant\n%s", example[1], status, &stdout, &stderr, example[2])
		}
	}
}
