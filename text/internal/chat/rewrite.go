package chat

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const inside = `((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"])*?)`

// Each pattern for a tag has three groups: the sign after its opening, what is inside, and the sign before its closing.
var (
	opening = regexp.MustCompile(`\{[{%#]`)
	tags    = map[byte]*regexp.Regexp{
		'{': regexp.MustCompile(`(?s)^\{\{([-+]?)` + inside + `(-?)\}\}`),
		'%': regexp.MustCompile(`(?s)^\{%([-+]?)` + inside + `([-+]?)%\}`),
		'#': regexp.MustCompile(`(?s)^\{#([-+]?)(.*?)([-+]?)#\}`),
	}
	endOfRaw   = regexp.MustCompile(`\{%[-+]?\s*endraw\b`)
	keyword    = regexp.MustCompile(`^\w*`)
	assignment = regexp.MustCompile(`(?s)^(set\s+[\w.]+\s*=)(.*)$`)
)

// rewriter makes a template pay for each step and for what it prints. It also takes the plain text out, and trims it as Jinja
// does with trim_blocks and lstrip_blocks, since the library would trim text that is not next to the tag.
type rewriter struct {
	source strings.Builder
	texts  []string
}

func (r *rewriter) rewrite(source string) error {
	next := opening
	for at := 0; ; {
		found := next.FindStringIndex(source[at:])
		if found == nil {
			r.addText(source[at:])
			return nil
		}
		start := at + found[0]
		kind := source[start+1]
		tag := tags[kind].FindStringSubmatch(source[start:])
		if tag == nil {
			return fmt.Errorf("line %d: a tag is not closed", 1+strings.Count(source[:start], "\n"))
		}
		end, body := start+len(tag[0]), strings.TrimSpace(tag[2])
		r.addText(source[at:max(at, trimBefore(source[:start], tag[1], kind != '{'))])
		if err := r.addTag(kind, body); err != nil {
			return err
		}
		next = opening
		if kind == '%' && body == "raw" {
			next = endOfRaw
		}
		at = end + trimAfter(source[end:], tag[3], kind != '{' && next == opening)
	}
}

// trimBefore returns how much is kept of the source before a tag.
func trimBefore(before, sign string, block bool) int {
	kept := len(strings.TrimRightFunc(before, unicode.IsSpace))
	if sign == "-" {
		return kept
	}
	if feed := strings.LastIndexByte(before[kept:], '\n'); sign == "" && block && (feed >= 0 || kept == 0) {
		return kept + feed + 1
	}
	return len(before)
}

// trimAfter returns how much is dropped of the source after a tag.
func trimAfter(after, sign string, block bool) int {
	if sign == "-" {
		return len(after) - len(strings.TrimLeftFunc(after, unicode.IsSpace))
	}
	if sign == "" && block && strings.HasPrefix(after, "\n") {
		return 1
	}
	return 0
}

func (r *rewriter) addText(text string) {
	if text != "" {
		fmt.Fprintf(&r.source, "{{ _spend(%d, _texts[%d]) }}", tagCost, len(r.texts))
		r.texts = append(r.texts, text)
	}
}

func (r *rewriter) addTag(kind byte, body string) error {
	if kind == '{' {
		fmt.Fprintf(&r.source, "{{ _spend(%d, (%s)) }}", tagCost, body)
	}
	if kind != '%' {
		return nil
	}
	cost := tagCost
	switch word := keyword.FindString(body); word {
	case "if", "elif", "else", "endif", "for", "endfor", "break", "continue", "endset", "endmacro", "call", "endcall", "filter", "endfilter":
	case "set":
		body = assignment.ReplaceAllString(body, "$1 _hold(($2))")
	case "macro":
		cost = macroCost
	case "raw", "endraw", "generation", "endgeneration": // the last two mark the assistant's part, for training
		return nil
	default: // the library would end the template here, without a word
		return fmt.Errorf("the tag %q is not supported", word)
	}
	fmt.Fprintf(&r.source, "{%% %s %%}{{ _spend(%d, '') }}", body, cost)
	return nil
}
