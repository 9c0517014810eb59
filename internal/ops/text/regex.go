package text

import (
	"fmt"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// RegexMatch tells whether each whole string matches a pattern in RE2's syntax. Inputs: x, pattern.
type RegexMatch struct{ compiled *pattern }

func (RegexMatch) Spec() graph.Spec { return graph.Spec{Name: "RegexMatch", Inputs: 2, Outputs: 1} }

func (RegexMatch) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Bool)) }

func (RegexMatch) Prepare(in []graph.Desc) (op.Kernel, []int) {
	return RegexMatch{knownPattern(in[1], true)}, nil
}

func (o RegexMatch) Run(c *op.Call) error {
	if o.compiled == nil {
		o.compiled = op.Must(compilePattern(op.Value[string](c.In(1)), true))
	}
	p := kit.NewPoller(c)
	mapText(c, func(s string) bool {
		for match := range o.compiled.matches(&p, s, true) {
			return match[0] == 0 && match[1] == len(s)
		}
		return false
	})
	return nil
}

// RegexReplace rewrites the matches of a pattern in RE2's syntax. Inputs: x, pattern, and a rewrite,
// in which \0 stands for the match and \1 to \9 for its groups.
type RegexReplace struct {
	FirstOnly bool
	compiled  *pattern
}

func (RegexReplace) Spec() graph.Spec { return graph.Spec{Name: "RegexReplace", Inputs: 3, Outputs: 1} }

func (RegexReplace) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o RegexReplace) Prepare(in []graph.Desc) (op.Kernel, []int) {
	o.compiled = knownPattern(in[1], false)
	return o, nil
}

func (o RegexReplace) Run(c *op.Call) error {
	if o.compiled == nil {
		o.compiled = op.Must(compilePattern(op.Value[string](c.In(1)), false))
	}
	template, err := expansionOf(op.Value[string](c.In(2)), o.compiled.plain.NumSubexp())
	if err != nil {
		return err
	}
	budget, references := kit.NewBudget(c), strings.Count(template, "${")
	mapText(c, func(s string) string {
		result, done := []byte(nil), 0
		for match := range o.compiled.matches(&budget.Poller, s, o.FirstOnly) {
			budget.Spend(1, len(template)+references*(match[1]-match[0]))
			result, done = o.compiled.plain.ExpandString(append(result, s[done:match[0]]...), template, s, match), match[1]
		}
		return string(result) + s[done:]
	})
	return nil
}

// expansionOf translates a rewrite to the syntax of Regexp.Expand.
func expansionOf(rewrite string, groups int) (string, error) {
	var template strings.Builder
	for rest := strings.ReplaceAll(rewrite, "$", "$$"); ; rest = rest[1:] {
		plain, escaped, found := strings.Cut(rest, `\`)
		template.WriteString(plain)
		rest = escaped
		switch {
		case !found:
			return template.String(), nil
		case strings.HasPrefix(rest, `\`):
			template.WriteByte('\\')
		case rest != "" && int(rest[0]-'0') <= min(groups, 9):
			template.WriteString("${" + rest[:1] + "}")
		default:
			return "", fmt.Errorf("in the rewrite %q, a backslash must come before another or a group from 0 to %d", rewrite, min(groups, 9))
		}
	}
}

// knownPattern compiles a constant pattern. If it cannot, the kernel will say why.
func knownPattern(d graph.Desc, longest bool) *pattern {
	patterns, err := tensor.Data[string](d.Value)
	if err != nil || len(patterns) != 1 {
		return nil
	}
	compiled, _ := compilePattern(patterns[0], longest)
	return compiled
}
