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
	keyword    = regexp.MustCompile(`^\w*`)
	assignment = regexp.MustCompile(`(?s)^(\s*set\s+[\w.]+\s*=)(.*)$`)

	errBudget = fmt.Errorf("%w: it takes too many steps, or makes more than %d bytes", limit.ErrExceeded, budget)
)

// meter makes each tag pay for itself, for what it prints, and for the plain text that follows it.
func meter(source string) (string, error) {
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
		block, err := meterBlock(group(4), group(5), group(6), cost)
		if err != nil {
			return "", err
		}
		out.WriteString(block)
	}
	return out.String() + source[done:], nil
}

// meterBlock also rewrites or refuses what the library does not know, since it would end the template there without a word.
func meterBlock(opening, statement, closing string, cost int) (string, error) {
	switch word := keyword.FindString(strings.TrimSpace(statement)); word {
	case "if", "elif", "else", "endif", "for", "endfor", "break", "continue", "endset", "endmacro":
	case "set":
		statement = assignment.ReplaceAllString(statement, "$1 _hold(($2))")
	case "macro":
		cost += macroCost
	case "generation": // these mark the assistant's part, for training
		statement = "if true"
	case "endgeneration":
		statement = "endif"
	default:
		return "", fmt.Errorf("the tag %q is not supported", word)
	}
	if opening == "{%+" { // a plus keeps the space beside the tag, as an expression does
		opening = "{{ '' }}{%"
	}
	if closing == "+%}" {
		closing = "%}{{ '' }}"
	}
	return fmt.Sprintf("%s %s %%}{%% set _spent = _spend(%d, '') %s", opening, statement, cost, closing), nil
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
