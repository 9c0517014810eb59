package explain

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Dump writes the stages of a compilation to numbered files in a directory.
type Dump struct {
	Dir    string
	stages int
}

// Observe is for gerun.ObservePasses. It writes the graph as text and as DOT.
func (d *Dump) Observe(pass string, g *graph.Graph, _ time.Duration) error {
	var text strings.Builder
	text.WriteString(g.String())
	for _, f := range functionsOf(g) {
		fmt.Fprintf(&text, "\nfunction %q\n%s", f.Name, f.Graph)
	}
	name := fmt.Sprintf("%02d-%s", d.stages, pass)
	d.stages++
	if err := d.write(name+".txt", text.String()); err != nil {
		return err
	}
	return d.write(name+".dot", dot(g))
}

// WritePlan writes each stream's tasks.
func (d *Dump) WritePlan(plan *streams.Plan) error { return d.write("plan.txt", plan.String()) }

var dumpedName = regexp.MustCompile(`^(\d\d+-\w+\.(txt|dot)|plan\.txt)$`)

// DumpedFiles returns the files in a directory that a dump to it may write over.
func DumpedFiles(dir string) []string {
	entries, _ := os.ReadDir(dir) // one that is yet to be made has none
	var files []string
	for _, entry := range entries {
		if dumpedName.MatchString(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

func (d *Dump) write(name, content string) error {
	if err := os.MkdirAll(d.Dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(d.Dir, name), []byte(content), 0o666)
}

func functionsOf(g *graph.Graph) []*graph.Function {
	var functions []*graph.Function
	seen := map[*graph.Function]bool{}
	for _, body := range g.WithFunctions() {
		for _, n := range body.Nodes() {
			for _, f := range n.Functions() {
				if !seen[f] {
					functions, seen[f] = append(functions, f), true
				}
			}
		}
	}
	return functions
}

// dot writes g for Graphviz. Control edges are dashed and order edges dotted.
func dot(g *graph.Graph) string {
	var text strings.Builder
	text.WriteString("digraph {\n  node [shape=box, style=rounded, fontname=Helvetica]\n  edge [fontname=Helvetica, fontsize=10]\n")
	ids := map[*graph.Node]int{}
	for i, n := range g.Nodes() {
		lines := []string{n.Name(), n.Op.Spec().Name}
		if n.Stream != "" {
			lines = append(lines, "on "+n.Stream)
		}
		ids[n] = i
		fmt.Fprintf(&text, "  n%d [label=%s]\n", i, dotLabel(lines...))
	}
	for i, n := range g.Nodes() {
		for _, p := range n.Inputs() {
			label := ""
			if p.Node.NumOutputs() > 1 {
				label = fmt.Sprintf(":%d ", p.Index)
			}
			if d := p.Desc(); d.Ranked || d.DType != tensor.Unknown {
				label += d.String()
			}
			fmt.Fprintf(&text, "  n%d -> n%d [label=%s]\n", ids[p.Node], i, dotLabel(label))
		}
		for _, source := range n.Controls() {
			fmt.Fprintf(&text, "  n%d -> n%d [style=dashed]\n", ids[source], i)
		}
		for _, source := range n.After() {
			fmt.Fprintf(&text, "  n%d -> n%d [style=dotted]\n", ids[source], i)
		}
	}
	return text.String() + "}\n"
}

// Graphviz gives backslashes a meaning in a label, and decodes HTML's entities there.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

func dotLabel(lines ...string) string {
	for i, line := range lines {
		lines[i] = dotEscaper.Replace(quote.Line(line))
	}
	return `"` + strings.Join(lines, `\n`) + `"`
}
