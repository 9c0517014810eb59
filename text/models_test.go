package text_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/text"
)

// expected reads what transformers computed from a model in testdata.
func expected[T any](t *testing.T, model string) (rows []T) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/"+model+"/expected.json")), &rows); err != nil || len(rows) == 0 {
		t.Fatal("no rows:", err)
	}
	return rows
}

// edited is a model in testdata with some files replaced.
func edited(model string, files map[string]string) text.Option {
	source, fsys := os.DirFS("testdata/"+model), fstest.MapFS{}
	for _, name := range slices.Concat(must(fs.Glob(source, "*.*")), must(fs.Glob(source, "*/*"))) {
		fsys[name] = &fstest.MapFile{Data: must(fs.ReadFile(source, name))}
	}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return text.FromFS(fsys)
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }

func TestEmbeddingsMatchTransformers(t *testing.T) {
	rows := expected[struct {
		Text string
		text.Embedding
	}](t, "embedder")
	embedder := must(text.LoadEmbedder(t.Context(), "testdata/embedder"))
	defer embedder.Close()
	var callers sync.WaitGroup
	for _, count := range []int{1, len(rows), 1000} {
		callers.Go(func() {
			texts := make([]string, count)
			for i := range texts {
				texts[i] = rows[i%len(rows)].Text
			}
			for i, got := range must(embedder.Embed(t.Context(), texts...)) {
				if want := rows[i%len(rows)]; got.Tokens != want.Tokens || !slices.EqualFunc(got.Vector, want.Vector, near) {
					t.Errorf("%q of %d: got %v, want %v", want.Text, count, got, want.Embedding)
					return
				}
			}
		})
	}
	callers.Wait()
}

func TestEmbedderRefusesWhatItCannotFollow(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"Dense module":    {"modules.json": `[{"type": "sentence_transformers.models.Dense"}]`},
		"no pooling mode": {"1_Pooling/config.json": `{"pooling_mode": "median"}`},
		"needs 9/config":  {"modules.json": `[{"path": "9", "type": "sentence_transformers.models.Pooling"}]`},
	} {
		_, err := text.LoadEmbedder(t.Context(), ".", edited("embedder", files))
		wantError(t, err, want)
	}
	_, err := text.LoadEmbedder(t.Context(), "testdata/generator")
	wantError(t, err, "gives logits")
	_, err = text.LoadEmbedder(t.Context(), "testdata/embedder/onnx/model.onnx")
	wantError(t, err, "give the model's folder")
}

func TestRanksMatchTransformers(t *testing.T) {
	rows := expected[struct {
		Text  string
		Score float32
	}](t, "ranker")
	var passages []string
	for _, row := range rows {
		passages = append(passages, row.Text)
	}
	ranker := must(text.LoadRanker(t.Context(), "testdata/ranker"))
	defer ranker.Close()
	matches := must(ranker.Rank(t.Context(), "a cat", passages...))
	for i := range rows {
		if match := matches[i]; !near(match.Score, rows[match.Index].Score) || i > 0 && match.Score >= matches[i-1].Score {
			t.Fatalf("got %v, want the best first of %v", matches, rows)
		}
	}
}

func loadGenerator(t *testing.T, files map[string]string, options ...text.Option) *text.Generator {
	generator := must(text.LoadGenerator(t.Context(), ".", append(options, edited("generator", files))...))
	t.Cleanup(generator.Close)
	return generator
}

func TestGeneratedTextMatchesTransformers(t *testing.T) {
	var callers sync.WaitGroup
	for _, file := range []string{"model.onnx", "no_cache.onnx"} {
		generator := loadGenerator(t, nil, text.ModelFile(file))
		for _, row := range expected[struct {
			Request    text.Request
			Completion text.Completion
		}](t, "generator") {
			callers.Go(func() {
				if got, err := generator.Generate(t.Context(), row.Request); got != row.Completion {
					t.Errorf("%s, %+v:\ngot  %+v, %v\nwant %+v", file, row.Request, got, err, row.Completion)
				}
			})
		}
	}
	callers.Wait()
}

// endless has no end token.
var endless = map[string]string{"genai_config.json": `{"model": {"context_length": 40, "eos_token_id": 9999}}`}

func TestStopStringsSpanTokens(t *testing.T) {
	generator := loadGenerator(t, endless)
	whole := must(generator.Generate(t.Context(), text.Request{Prompt: "a dog"}))
	if whole.PromptTokens+whole.Tokens != 40 || whole.Finish != text.FinishLength {
		t.Fatalf("%+v does not fill the context", whole)
	}
	for at := range len(whole.Text) - 6 {
		stop := whole.Text[at : at+6]
		got := must(generator.Generate(t.Context(), text.Request{Prompt: "a dog", Stop: []string{stop + "never", stop}}))
		if want, _, _ := strings.Cut(whole.Text, stop); got.Text != want || got.Finish != text.FinishStop {
			t.Errorf("before %q: got %+v, want %q", stop, got, want)
		}
	}
	if got := must(generator.Generate(t.Context(), text.Request{Prompt: "a dog", Stop: []string{whole.Text + "never"}})); got != whole {
		t.Errorf("with a stop that never completes: got %+v, want %+v", got, whole)
	}
}

func TestSeedDecidesTheDraws(t *testing.T) {
	generator := loadGenerator(t, endless)
	draw := func(seed uint64) string {
		return must(generator.Generate(t.Context(), text.Request{Prompt: "a", Temperature: 1, Seed: seed})).Text
	}
	if first, again, other := draw(1), draw(1), draw(2); first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 give %q, %q and %q", first, again, other)
	}
}

func TestBadRequests(t *testing.T) {
	generator := loadGenerator(t, endless)
	for want, requests := range map[error][]text.Request{
		gerun.ErrLimit: {{Prompt: strings.Repeat("a ", 40)}, {Prompt: "a", MaxTokens: 39}},
		gerun.ErrInput: {
			{Temperature: math.NaN()}, {TopP: 2}, {MaxTokens: -1}, {Stop: []string{""}}, {Messages: []text.Message{}},
			{Messages: []text.Message{{Role: "pirate"}}}, {Prompt: "a", Messages: []text.Message{{Role: "user"}}},
		},
	} {
		for _, request := range requests {
			if _, err := generator.Generate(t.Context(), request); !errors.Is(err, want) {
				t.Errorf("%+v: got %v, want %v", request, err, want)
			}
		}
	}
}

func TestStreamEndsWithItsContext(t *testing.T) {
	generator := loadGenerator(t, endless)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range generator.Stream(ctx, text.Request{Prompt: "a"}) {
		errs = append(errs, err)
		cancel()
	}
	if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("got %v, want one part and then the cancellation", errs)
	}
}
