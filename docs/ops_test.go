// Package docs_test keeps the generated parts of the manual true.
package docs_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/importer/onnx"
	"github.com/gerun/gerun/internal/importer/tensorflow"
)

var update = flag.Bool("update", false, "rewrite ops.md from the importers' tables")

const introduction = `# Supported ops

To check a model, run ` + "`gerun inspect MODEL`" + `, which lists every op that the model needs and gerun lacks. An op in
these tables may still refuse an attribute or a type, and the error says which.

` + "`go test ./docs -update`" + ` generates this page from the importers' tables.
`

func TestOpsAreListed(t *testing.T) {
	want := introduction + section("TensorFlow", tensorflow.Ops())
	domains := map[string][]string{}
	for _, name := range onnx.Ops() {
		domain := "ai.onnx"
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			domain, name = name[:dot], name[dot+1:]
		}
		domains[domain] = append(domains[domain], name)
	}
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		want += section("ONNX: "+domain, domains[domain])
	}
	if *update {
		if err := os.WriteFile("docs/ops.md", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile("docs/ops.md")
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("ops.md is out of date: run go test ./docs -update")
	}
}

// section lists sorted names in a table with a row for each first letter.
func section(title string, names []string) string {
	rows := map[string][]string{}
	for _, name := range names {
		rows[name[:1]] = append(rows[name[:1]], "`"+name+"`")
	}
	text := fmt.Sprintf("\n## %s (%d)\n\n| | ops |\n| --- | --- |\n", title, len(names))
	for _, letter := range slices.Sorted(maps.Keys(rows)) {
		text += fmt.Sprintf("| %s | %s |\n", letter, strings.Join(rows[letter], " "))
	}
	return text
}
