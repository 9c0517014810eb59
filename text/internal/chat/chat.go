// Package chat renders a model's chat template, within a budget.
package chat

import (
	"fmt"
	"strings"

	"github.com/ardanlabs/jinja"

	"github.com/gerun/gerun/internal/base/limit"
)

// Template is safe for concurrent use.
type Template struct {
	template *jinja.Template
	texts    []jinja.Value
}

// Compile reads a template's source.
func Compile(source string) (_ *Template, err error) {
	defer contain(&err)
	if len(source) > mostSourceBytes {
		return nil, fmt.Errorf("%w: it is longer than %d bytes", limit.ErrExceeded, mostSourceBytes)
	}
	// Jinja reads any line ending as a line feed, and drops the last.
	source = strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n")
	var r rewriter
	if err := r.rewrite(source); err != nil {
		return nil, err
	}
	t := new(Template)
	for _, text := range r.texts {
		t.texts = append(t.texts, jinja.NewString(text))
	}
	t.template, err = jinja.Compile(r.source.String())
	return t, err
}

func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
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
	values["range"], values["_texts"] = jinja.NewCallable("range", left.count), jinja.NewList(t.texts)
	prompt, err := t.template.RenderValues(values)
	if left < 0 {
		return "", errBudget
	}
	return prompt, err
}
