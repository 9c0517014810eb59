package chat

import "testing"

func TestSpaceIsTrimmedOnlyNextToATag(t *testing.T) {
	for source, want := range map[string]string{
		"  {% if true %}{{ 'a' }}\n{% endif %}\n\nb\n":        "a\n\nb",
		"a {{ 'b' }}{%- if true -%}{{ 'c' }} d {% endif %}":   "a bc d ",
		"a\n  {# it's #}\nb\n  {%+ if true +%}\nc{% endif %}": "a\nb\n  \nc",
		"{% raw %}\n{{ a }}{% endraw %}\n{{ '}}' }}":          "\n{{ a }}}}",
	} {
		template, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := template.Render(nil, nil); got != want {
			t.Errorf("%q: got %q, %v, want %q", source, got, err, want)
		}
	}
}
