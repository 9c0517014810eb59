package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/gerun/gerun/internal/base/quote"
)

// console is the standard streams.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// say writes one line to standard error. Whatever it quotes from a model or a file stays text.
func (c console) say(format string, args ...any) {
	fmt.Fprintln(c.stderr, "gerun:", quote.Line(fmt.Sprintf(format, args...)))
}

// report prints a command's result: as JSON, or by a function whose tabs line up in columns.
func (c console) report(asJSON bool, result any, text func(w io.Writer)) error {
	if asJSON {
		return json.NewEncoder(c.stdout).Encode(result)
	}
	w := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	text(w)
	return w.Flush()
}
