// Package quote makes text from a model safe to show.
package quote

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Line writes each character that could drive a terminal or reorder text, and each byte that is not UTF-8, as Go's escape for it.
func Line(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		part := text[:size]
		if r == utf8.RuneError || !strconv.IsPrint(r) {
			part = strings.Trim(strconv.Quote(part), `"`)
		}
		safe.WriteString(part)
		text = text[size:]
	}
	return safe.String()
}

// Lines is Line for text whose line breaks should stay.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Name quotes a name or a label if it could drive the terminal.
func Name(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}
