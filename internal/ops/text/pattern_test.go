package text

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops/kit"
)

func TestSearchesOfLongTextsFindWhatRegexpDoes(t *testing.T) {
	for _, source := range []string{``, `a*`, `^a`, `(?m)^.|$`, `\b`, `\Bb`, `(a)|(é)b?`, `a|ab`, `(?i)A\Q.(`, `\x{fffd}`, `[^a]*`} {
		for _, longest := range []bool{false, true} {
			e, err := compilePattern(source, longest)
			if err != nil {
				t.Fatal(err)
			}
			e.cost = kit.PollInterval + 1 // no text is short
			for _, s := range []string{"a", "aab ab\néb€a.( \xe2\x82b\xffa\n", "béé"} {
				got, want := slices.Collect(e.matches(&kit.Poller{}, s, false)), e.plain.FindAllStringSubmatchIndex(s, -1)
				if !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("%#q in %q, longest %v: got %v, want %v", source, s, longest, got, want)
				}
			}
		}
	}
}
