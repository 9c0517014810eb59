package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests check the examples in the manual. CONTRIBUTING.md has the rules for writing one.

var repository = os.DirFS("../..")

// TestDocsConsole runs each page's console blocks in order, in a folder of the page's own.
func TestDocsConsole(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples are written for a Unix shell")
	}
	blocks := codeBlocks(t, "console")
	for page := range blocks {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			dir := scratchCopy(t, "examples", "testdata", "text/testdata")
			for _, block := range blocks[page] {
				checkConsole(t, dir, block)
			}
		})
	}
}

// TestDocsGo looks for each Go block in the examples that the compiler sees.
func TestDocsGo(t *testing.T) {
	var sources []string
	for _, name := range findFiles(t, isGoExample) {
		sources = append(sources, withoutErrorChecks(readText(t, name)))
	}
	for _, blocks := range codeBlocks(t, "go") {
		for _, block := range blocks {
			excerpt := regexp.MustCompile("(?m)^" + elidedPattern(withoutErrorChecks(block.text)))
			if !slices.ContainsFunc(sources, excerpt.MatchString) {
				t.Errorf("%s: no example has these lines:\n%s\nCopy the block, comments included, from an example*_test.go file "+
					"or a program in examples/. Put a line of ... where you leave lines out.", block.place, block.text)
			}
		}
	}
}

func TestDocsOutputMatching(t *testing.T) {
	for _, c := range []struct {
		shown, printed string
		want           bool
	}{
		{"a  b\n", "  a b \n\n", true},
		{"a\n", "a\nb\n", false},
		{"b\n", "a\nb\n", false},
		{"", "a\n", false},
		{"a\n...\nd\n", "a\nb\nc\nd\n", true},
		{"a\n...\nd\n", "a\nd\n", true},
		{"p50 ... ms\n", "p50 0.3 ms\n", true},
		{"p50 ... ms\n", "p50 0.3\n4 ms\n", false},
		{"[0.9991]\n", "[0.99987]\n", true},
		{"[0.9991]\n", "[0.9891]\n", false},
	} {
		if got := outputMatches(c.shown, c.printed); got != c.want {
			t.Errorf("outputMatches(%q, %q) = %v", c.shown, c.printed, got)
		}
	}
}

type codeBlock struct {
	place string // file:line
	text  string
}

// codeBlocks returns the blocks in one language, by page.
func codeBlocks(t *testing.T, language string) map[string][]codeBlock {
	fenced := regexp.MustCompile("(?ms)^ *```" + language + " *\n(.*?)^ *```")
	blocks := map[string][]codeBlock{}
	for _, page := range findFiles(t, func(name string) bool { return path.Ext(name) == ".md" }) {
		text := readText(t, page)
		for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
			line := 1 + strings.Count(text[:at[0]], "\n")
			blocks[page] = append(blocks[page], codeBlock{fmt.Sprintf("%s:%d", page, line), text[at[2]:at[3]]})
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("no page has a %s block", language)
	}
	return blocks
}

// A command starts with a prompt, and goes on after a backslash.
var promptedCommand = regexp.MustCompile(`(?m)^ *\$ ((?:.*\\\n)*.*)\n`)

func checkConsole(t *testing.T, dir string, block codeBlock) {
	outputs := promptedCommand.Split(block.text, -1)
	if outputs[0] != "" {
		t.Errorf("%s: start the block with \"$ COMMAND\", or mark it sh or text if it cannot be run", block.place)
		return
	}
	for i, command := range promptedCommand.FindAllStringSubmatch(block.text, -1) {
		shown, printed := outputs[i+1], runInShell(t, dir, command[1])
		if !outputMatches(shown, printed) {
			t.Errorf("%s: $ %s\nprinted:\n%s\nbut the page shows:\n%s\nIf the command is right, paste what it printed into the page. "+
				"Write ... for a timing or other text that varies, and a line of ... for any number of lines.",
				block.place, command[1], printed, shown)
		}
	}
}

// runInShell returns what a terminal would show, and a last line for a failure. TestMain has put gerun on the PATH.
func runInShell(t *testing.T, dir, command string) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", strings.ReplaceAll(command, "go run ./cmd/gerun", "gerun"))
	shell.Dir = dir
	shell.WaitDelay = time.Second
	output, err := shell.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Sprintf("%s(%v)\n", output, exit)
	}
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return string(output)
}

// The last digits of a float depend on the processor.
var lastDigits = regexp.MustCompile(`(\.\d\d)\d+`)

func outputMatches(shown, printed string) bool {
	shown, printed = lastDigits.ReplaceAllString(shown, "$1"), lastDigits.ReplaceAllString(printed, "$1")
	return regexp.MustCompile("^" + elidedPattern(withoutSpacing(shown)) + "$").MatchString(withoutSpacing(printed))
}

// elidedPattern is a regular expression for text in which ... stands for part of a line or, alone, for whole lines.
func elidedPattern(text string) string {
	var pattern strings.Builder
	for line := range strings.Lines(text) {
		if line == "...\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*"))
		}
	}
	return pattern.String()
}

// withoutSpacing drops indentation, alignment and blank lines.
func withoutSpacing(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			kept.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return kept.String()
}

var errorCheck = regexp.MustCompile(`(?m)^if err != nil \{\n(?:log\.Fatal\(err\)|return (?:nil, )?err)\n\}\n`)

func withoutErrorChecks(code string) string {
	return errorCheck.ReplaceAllString(withoutSpacing(code), "")
}

func isGoExample(name string) bool {
	if strings.HasSuffix(name, "_test.go") {
		return strings.Contains(path.Base(name), "example")
	}
	return strings.HasPrefix(name, "examples/") && path.Ext(name) == ".go"
}

func findFiles(t *testing.T, wanted func(name string) bool) []string {
	var names []string
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || entry.Name() == "vendor") {
			return fs.SkipDir
		}
		if wanted(name) {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func readText(t *testing.T, name string) string {
	data, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// scratchCopy returns a temporary directory that holds these folders of the repository.
func scratchCopy(t *testing.T, folders ...string) string {
	dir := t.TempDir()
	for _, folder := range folders {
		files, err := fs.Sub(repository, folder)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.CopyFS(filepath.Join(dir, folder), files); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
