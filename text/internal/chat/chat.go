// Package chat renders a model's chat template, within a budget.
package chat

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ardanlabs/jinja"

	"github.com/gerun/gerun/internal/base/limit"
)

// The Jinja library has no limits of its own, so each tag of a template is rewritten to draw on a budget of bytes.
const (
	budget          = 32 << 20
	tagCost         = 16
	macroCost       = 4096 // which bounds recursion
	mostSourceBytes = 256 << 10
	longestRange    = 100_000 // as in Jinja's sandbox
)

const inside = `((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"])*?)`

var (
	// tag matches a comment, a raw block, or else an opening, what is inside and a closing.
	tag        = regexp.MustCompile(`(?s)\{#.*?#\}|\{%[-+]?\s*raw\s*[-+]?%\}.*?endraw\s*[-+]?%\}|(\{\{[-+]?)` + inside + `(-?\}\})|(\{%[-+]?)` + inside + `([-+]?%\})`)
	assignment = regexp.MustCompile(`(?s)^(\s*set\s+[\w.]+\s*=)(.*)$`)

	errBudget = fmt.Errorf("%w: it takes too many steps, or makes more than %d bytes", limit.ErrExceeded, budget)
)

// Template is safe for concurrent use.
type Template struct{ template *jinja.Template }

// Compile reads a template's source.
func Compile(source string) (_ *Template, err error) {
	defer contain(&err)
	if len(source) > mostSourceBytes {
		return nil, fmt.Errorf("%w: it is longer than %d bytes", limit.ErrExceeded, mostSourceBytes)
	}
	// Jinja reads any line ending as a line feed, and drops the last.
	source = strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n")
	template, err := jinja.Compile(meter(source))
	return &Template{template}, err
}

func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// meter makes each tag pay for itself, for what it prints, and for the plain text that follows it.
func meter(source string) string {
	var tags [][]int
	for _, match := range tag.FindAllStringSubmatchIndex(source, -1) {
		if match[2] >= 0 || match[8] >= 0 {
			tags = append(tags, match)
		}
	}
	var out strings.Builder
	done := 0
	for i, match := range tags {
		next := len(source)
		if i+1 < len(tags) {
			next = tags[i+1][0]
		}
		group := func(n int) string { return source[match[2*n]:match[2*n+1]] }
		cost := tagCost + next - match[1]
		out.WriteString(source[done:match[0]])
		done = match[1]
		if match[2] >= 0 {
			fmt.Fprintf(&out, "%s _spend(%d, (%s)) %s", group(1), cost, group(2), group(3))
			continue
		}
		statement := assignment.ReplaceAllString(group(5), "$1 _hold(($2))")
		switch word, _, _ := strings.Cut(strings.TrimSpace(statement), " "); word {
		case "macro":
			cost += macroCost
		case "generation": // these mark the assistant's part, for training
			statement = "if true"
		case "endgeneration":
			statement = "endif"
		}
		fmt.Fprintf(&out, "%s %s %%}{%% set _spent = _spend(%d, '') %s", group(4), statement, cost, group(6))
	}
	return out.String() + source[done:]
}

// Message is one turn of a conversation.
type Message struct{ Role, Content string }

// Render returns the prompt for a reply to messages. The template also sees tokens, such as bos_token, by name.
func (t *Template) Render(messages []Message, tokens map[string]string) (_ string, err error) {
	defer contain(&err)
	turns := make([]jinja.Value, len(messages))
	for i, message := range messages {
		turns[i] = jinja.NewDict()
		turns[i].AsDict().Set("role", jinja.NewString(message.Role))
		turns[i].AsDict().Set("content", jinja.NewString(message.Content))
	}
	values := map[string]jinja.Value{
		"messages": jinja.NewList(turns), "add_generation_prompt": jinja.NewBool(true), "tools": jinja.None(), "documents": jinja.None(),
	}
	for name, token := range tokens {
		values[name] = jinja.NewString(token)
	}
	left := account(budget)
	values["_spend"], values["_hold"] = jinja.NewCallable("_spend", left.spend), jinja.NewCallable("_hold", left.hold)
	values["range"] = jinja.NewCallable("range", left.count)
	prompt, err := t.template.RenderValues(values)
	if left < 0 {
		return "", errBudget
	}
	return prompt, err
}

// account is what is left of the budget.
type account int64

func (a *account) pay(cost int64) error {
	if *a -= account(cost); *a < 0 {
		return errBudget
	}
	return nil
}

func size(value jinja.Value) int64 {
	switch {
	case value.IsString():
		return int64(len(value.AsString()))
	case value.IsList():
		return tagCost * int64(len(value.AsList().Items))
	}
	return 0
}

// spend pays a cost and for a value, which it returns.
func (a *account) spend(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	return args[1], a.pay(max(args[0].AsInt(), 0) + size(args[1]))
}

// hold returns a value for a variable, if it could be paid for.
func (a *account) hold(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	if size(args[0]) > int64(*a) {
		return args[0], a.pay(size(args[0]))
	}
	return args[0], nil
}

// count is Python's range.
func (a *account) count(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	bounds := []int64{0, 0, 1}
	if len(args) == 1 {
		args = []jinja.Value{jinja.NewInt(0), args[0]}
	}
	for i, arg := range args {
		if i >= len(bounds) || !arg.IsInt() {
			return jinja.None(), errors.New("range takes up to three integers")
		}
		bounds[i] = arg.AsInt()
	}
	var items []jinja.Value
	for i, stop, step := bounds[0], bounds[1], bounds[2]; step >= 0 && i < stop || step < 0 && i > stop; i += step {
		if len(items) == longestRange {
			return jinja.None(), a.pay(budget + 1)
		}
		items = append(items, jinja.NewInt(i))
	}
	return jinja.NewList(items), a.pay(int64(len(items)))
}
