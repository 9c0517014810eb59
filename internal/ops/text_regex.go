package ops

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// RegexMatch tells whether each whole string matches a pattern in RE2's syntax. Inputs: x, pattern.
type RegexMatch struct{ compiled *regexp.Regexp }

func (RegexMatch) Spec() graph.Spec { return graph.Spec{Name: "RegexMatch", Inputs: 2, Outputs: 1} }

func (RegexMatch) Infer(in []graph.Desc) []graph.Desc { return one(in[0].As(tensor.Bool)) }

func (RegexMatch) Prepare(in []graph.Desc) (op.Kernel, []int) {
	compiled := knownPattern(in[1])
	if compiled != nil {
		compiled.Longest()
	}
	return RegexMatch{compiled}, nil
}

func (o RegexMatch) Run(c *op.Call) error {
	if o.compiled == nil {
		o.compiled = op.Must(regexp.Compile(op.Value[string](c.In(1))))
		o.compiled.Longest()
	}
	mapText(c, func(s string) bool { return slices.Equal(o.compiled.FindStringIndex(s), []int{0, len(s)}) })
	return nil
}

// RegexReplace rewrites the matches of a pattern in RE2's syntax. Inputs: x, pattern, and a rewrite,
// in which \0 stands for the match and \1 to \9 for its groups.
type RegexReplace struct {
	FirstOnly bool
	compiled  *regexp.Regexp
}

func (RegexReplace) Spec() graph.Spec { return graph.Spec{Name: "RegexReplace", Inputs: 3, Outputs: 1} }

func (RegexReplace) Infer(in []graph.Desc) []graph.Desc { return one(in[0].Like()) }

func (o RegexReplace) Prepare(in []graph.Desc) (op.Kernel, []int) {
	o.compiled = knownPattern(in[1])
	return o, nil
}

func (o RegexReplace) Run(c *op.Call) error {
	if o.compiled == nil {
		o.compiled = op.Must(regexp.Compile(op.Value[string](c.In(1))))
	}
	template, err := expansionOf(op.Value[string](c.In(2)), o.compiled.NumSubexp())
	if err != nil {
		return err
	}
	matches, budget, references := -1, newTextBudget(c), strings.Count(template, "${")
	if o.FirstOnly {
		matches = 1
	}
	mapText(c, func(s string) string {
		result, done := []byte(nil), 0
		for _, match := range o.compiled.FindAllStringSubmatchIndex(s, matches) {
			budget.spend(1, len(template)+references*(match[1]-match[0]))
			result, done = o.compiled.ExpandString(append(result, s[done:match[0]]...), template, s, match), match[1]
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
		switch rest = escaped; {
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
func knownPattern(d graph.Desc) *regexp.Regexp {
	patterns, err := tensor.Data[string](d.Value)
	if err != nil || len(patterns) != 1 {
		return nil
	}
	compiled, _ := regexp.Compile(patterns[0])
	return compiled
}
