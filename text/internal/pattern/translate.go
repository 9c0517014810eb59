package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const deepest = 50

var (
	// element is an escape, a counted repeat, or one character.
	element = regexp.MustCompile(`^(?s:\\[pPx]\{[^}]*\}|\\x[[:xdigit:]]{1,2}|\\u[[:xdigit:]]{4}|\\.|\{\d+,?\d*\}|\{,\d+\}|.)`)
	posix   = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)
	// dotAll is the flag that Oniguruma calls m, and regexp2 s.
	dotAll = regexp.MustCompile(`^\?[ix-]*m[ix-]*[:)]`)
)

// classes spells out the classes that regexp2 lacks or defines otherwise.
var classes = map[string]string{
	`\w`: alphabetic + `\p{M}\p{Nd}\p{Pc}`, `\h`: `0-9a-fA-F`,
	`[:alpha:]`: alphabetic, `[:alnum:]`: alphabetic + `\p{Nd}`, `[:digit:]`: `\p{Nd}`, `[:space:]`: `\s`,
	`[:punct:]`: `\p{P}\p{S}`, `[:upper:]`: `\p{Lu}\p{Other_Uppercase}`, `[:lower:]`: `\p{Ll}\p{Other_Lowercase}`,
}

// escapes does the same outside brackets.
var escapes = map[string]string{
	`\w`: word, `\W`: "[^" + word[1:], `\h`: `[0-9a-fA-F]`, `\H`: `[^0-9a-fA-F]`,
	`\b`: "(?(?<=" + word + ")(?!" + word + ")|(?=" + word + "))",
	`\B`: "(?(?<=" + word + ")(?=" + word + ")|(?!" + word + "))",
}

const (
	alphabetic = `\p{L}\p{Nl}\p{Other_Alphabetic}`
	// word has Latin-1's numbers too, which Oniguruma's \w leaves out within brackets.
	word = `[` + alphabetic + `\p{M}\p{Nd}\p{Pc}²³¹¼½¾]`
)

// translator rewrites what regexp2 would refuse or misread: possessive repeats, and nested or intersected classes.
type translator struct{ rest string }

func translate(source string) (string, error) {
	t := translator{source}
	translated, err := t.group(0)
	if err == nil && t.rest != "" {
		return "", errors.New("a parenthesis closes nothing")
	}
	return translated, err
}

func (t *translator) next() string {
	first := element.FindString(t.rest)
	t.rest = t.rest[len(first):]
	return first
}

func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// group translates up to a closing parenthesis or the end.
func (t *translator) group(depth int) (string, error) {
	var out strings.Builder
	for t.rest != "" && t.rest[0] != ')' {
		atom, err := t.atom(depth)
		if err != nil {
			return "", err
		}
		out.WriteString(t.repeats(atom))
	}
	return out.String(), nil
}

func (t *translator) atom(depth int) (string, error) {
	if depth > deepest {
		return "", errors.New("it nests too deeply")
	}
	switch first := t.next(); first {
	case "[":
		return t.class(depth + 1)
	case "(":
		flags := dotAll.FindString(t.rest)
		t.skip(flags)
		inside, err := t.group(depth + 1)
		if err == nil && !t.skip(")") {
			err = errors.New("a parenthesis is not closed")
		}
		return "(" + strings.ReplaceAll(flags, "m", "s") + inside + ")", err
	default:
		return cmp.Or(escapes[first], property(first)), nil
	}
}

// repeats wraps an atom in the repeats that follow it.
func (t *translator) repeats(atom string) string {
	for count := 0; ; count++ {
		repeat := element.FindString(t.rest)
		counted := len(repeat) > 1 && repeat[0] == '{'
		if !counted && repeat != "*" && repeat != "+" && repeat != "?" {
			return atom
		}
		t.skip(repeat)
		if count > 0 {
			atom = "(?:" + atom + ")"
		}
		atom += strings.Replace(repeat, "{,", "{0,", 1)
		if t.skip("?") {
			atom += "?"
		} else if !counted && t.skip("+") {
			atom = "(?>" + atom + ")"
		}
	}
}

// class translates what follows an opening bracket.
func (t *translator) class(depth int) (string, error) {
	negated := t.skip("^")
	var conditions, members string
	var nested []string
	for first := true; first || !t.skip("]"); first = false {
		name := posix.FindString(t.rest)
		switch {
		case t.rest == "":
			return "", errors.New("a bracket is not closed")
		case name != "":
			if classes[name] == "" {
				return "", fmt.Errorf("the class %s is not supported", name)
			}
			t.skip(name)
			members += classes[name]
		case t.skip("&&"):
			conditions += "(?=" + union(members, nested) + ")"
			members, nested = "", nil
		case t.rest[0] == '[' || strings.HasPrefix(t.rest, `\W`) || strings.HasPrefix(t.rest, `\H`):
			inner, err := t.atom(depth)
			if err != nil {
				return "", err
			}
			nested = append(nested, inner)
		default:
			members += member(t.next())
		}
	}
	whole := conditions + union(members, nested)
	switch plain := conditions == "" && nested == nil; {
	case plain && negated:
		return "[^" + members + "]", nil
	case plain:
		return whole, nil
	case negated:
		return "(?:(?!" + whole + ")(?s:.))", nil
	default:
		return "(?:" + whole + ")", nil
	}
}

func member(source string) string {
	if source == "^" || source == "]" {
		return `\` + source
	}
	if spelled, ok := classes[source]; ok {
		return spelled
	}
	return property(source)
}

func property(source string) string { return strings.Replace(source, `\p{^`, `\P{`, 1) }

func union(members string, nested []string) string {
	if nested == nil {
		return "[" + members + "]"
	}
	if members != "" {
		nested = append(nested, "["+members+"]")
	}
	return "(?>" + strings.Join(nested, "|") + ")"
}
