package text_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/gerun/gerun/text"
)

// tools/race_text.py points these benchmarks at real models, and times the peers beside them.
var (
	benchFolder = cmp.Or(os.Getenv("GERUN_TEXT_FOLDER"), "testdata/generator")
	benchInput  = cmp.Or(os.Getenv("GERUN_TEXT_INPUT"), "../README.md")
)

// BenchmarkEncode encodes each paragraph of a file.
func BenchmarkEncode(b *testing.B) {
	tokenizer, content := must(text.LoadTokenizer(benchFolder)), string(must(os.ReadFile(benchInput)))
	paragraphs := strings.Split(content, "\n\n")
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		for _, paragraph := range paragraphs {
			must(tokenizer.Encode(paragraph))
		}
	}
}

// BenchmarkLongWord has the same speed at both lengths if the time is linear.
func BenchmarkLongWord(b *testing.B) {
	tokenizer := must(text.LoadTokenizer(benchFolder))
	for _, unit := range []string{"a", "thecat", " ", "\n ", "7", "東", "\u0301", "\xff"} {
		for size, bytes := range []int{1 << 16, 1 << 20} {
			word := strings.Repeat(unit, bytes/len(unit))
			b.Run(strings.ToValidUTF8(unit, "invalid")+[]string{"/64KiB", "/1MiB"}[size], func(b *testing.B) {
				b.SetBytes(int64(len(word)))
				for b.Loop() {
					must(tokenizer.Encode(word))
				}
			})
		}
	}
}

// BenchmarkGenerate generates 64 tokens after a prompt of 16 words.
func BenchmarkGenerate(b *testing.B) {
	generator := must(text.LoadGenerator(b.Context(), benchFolder))
	defer generator.Close()
	request := text.Request{Prompt: "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16", MaxTokens: 64}
	completion := must(generator.Generate(b.Context(), request))
	for b.Loop() {
		must(generator.Generate(b.Context(), request))
	}
	b.ReportMetric(float64(completion.Tokens), "tokens/op")
	b.Logf("text: %s", completion.Text)
}
