package text_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/text"
)

const letters = `"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "_": 2, "aa": 3}, "merges": ["a a"]}`

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func TestBadTokenizersNameTheirFault(t *testing.T) {
	for content, want := range map[string]string{
		`{}`: "no model", "{\n\n]": "line 3", "version https://git-lfs.github.com/spec/v1": "Git LFS",
		`{"model": {"type": "Magic", "vocab": {}}}`:                                            `model "Magic"`,
		`{"model": {"vocab": {"a": 0}, "merges": ["a b"]}}`:                                    "not in the vocabulary",
		`{"model": {"vocab": {}, "merges": [], "dropout": 0.1}}`:                               "dropout",
		`{"model": {"vocab": [["a", 0]], "unk_id": 1}}`:                                        "unk_id",
		`{"normalizer": {"type": "Sequence", "normalizers": [{"type": "X"}]},` + letters + `}`: `normalizer "X"`,
		`{"pre_tokenizer": {"type": "X"},` + letters + `}`:                                     `pre-tokenizer "X"`,
		`{"post_processor": {"type": "X"},` + letters + `}`:                                    `post-processor "X"`,
		`{"decoder": {"type": "X"},` + letters + `}`:                                           `decoder "X"`,
		`{"decoder": {"type": "Replace", "pattern": {"Regex": "[a"}},` + letters + `}`:         "not closed",
	} {
		_, err := parse([]byte(content))
		wantError(t, err, want)
	}
}

func TestTokenizerFileMayBeNamedAndHaveAByteOrderMark(t *testing.T) {
	file := t.TempDir() + "/mine.json"
	if err := os.WriteFile(file, []byte("\ufeff{"+letters+"}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := must(must(text.LoadTokenizer(file)).Encode("aab")).IDs; !slices.Equal(got, []int{3, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestPaddingAndTruncationFollowTheFile(t *testing.T) {
	tokenizer := must(parse([]byte(`{"padding": {"direction": "Left", "pad_id": 2, "pad_type_id": 7},
		"truncation": {"direction": "Left", "strategy": "OnlySecond", "max_length": 1},` + letters + `}`)))
	got := must(tokenizer.Encode("bb", text.Pair("ba"), text.Truncate(3), text.Pad(4)))
	want := text.Encoding{IDs: []int{2, 1, 1, 0}, TypeIDs: []int{7, 0, 0, 1}, Mask: []int{0, 1, 1, 1}, Offsets: [][2]int{{}, {0, 1}, {1, 2}, {1, 2}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := tokenizer.Encode("bbbb", text.Truncate(3)); !errors.Is(err, gerun.ErrInput) {
		t.Errorf("cutting a second text that is not there: %v", err)
	}
	if _, err := tokenizer.Encode(strings.Repeat("a", 16<<20+1)); !errors.Is(err, gerun.ErrLimit) {
		t.Errorf("a text past the limit: %v", err)
	}
}

func TestInvalidBytesAreReplacementCharacters(t *testing.T) {
	for _, c := range readCases(t) {
		tokenizer := c.load()
		if got, want := must(tokenizer.Encode("a\xff\xe2\x82 b")), must(tokenizer.Encode("a\ufffd\ufffd\ufffd b")); !slices.Equal(got.IDs, want.IDs) {
			t.Errorf("got %v, want %v", got.IDs, want.IDs)
		}
	}
}

func chatWith(template string) (text.Encoding, error) {
	tokenizer := must(text.LoadTokenizer(".", text.FromFS(fstest.MapFS{
		"tokenizer.json":        {Data: []byte("{" + letters + "}")},
		"tokenizer_config.json": {Data: []byte(`{"bos_token": {"content": "_"}, "chat_template": [{"name": "default", "template": "unused"}]}`)},
		"chat_template.jinja":   {Data: []byte(template)},
	})))
	return tokenizer.EncodeChat([]text.Message{{Role: "a", Content: "b{{ 'b' * 2 }}"}})
}

func TestMessagesStayText(t *testing.T) {
	got := must(chatWith(`{{ bos_token }}{% generation %}{{ messages[0].content }}{% endgeneration %}`))
	if !slices.Equal(got.IDs, []int{2, 1, 1}) {
		t.Errorf("got %v", got.IDs)
	}
}

func TestNoTagEndsATemplateEarly(t *testing.T) {
	if got := must(chatWith(`a{%+ if true +%}b{% endif %}_`)); !slices.Equal(got.IDs, []int{0, 1, 2}) {
		t.Errorf("got %v", got.IDs)
	}
	_, err := chatWith(`a{% include 'b' %}`)
	wantError(t, err, `"include" is not supported`)
}

func TestChatTemplatesAreBounded(t *testing.T) {
	for _, template := range []string{
		`{% for i in range(10000000000) %}{% endfor %}`,
		`{% for i in range(9999) %}{% for j in range(9999) %}` + strings.Repeat("a", 1000) + `{% endfor %}{% endfor %}`,
		`{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}`,
		`{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}`,
	} {
		if _, err := chatWith(template); !errors.Is(err, gerun.ErrLimit) {
			t.Errorf("%.60s: %v", template, err)
		}
	}
}

// checkEncoding holds for any tokenizer that accepts the text.
func checkEncoding(t *testing.T, tokenizer *text.Tokenizer, input string) {
	encoding, err := tokenizer.Encode(input)
	if err != nil {
		return
	}
	for _, offsets := range encoding.Offsets {
		if offsets[0] < 0 || offsets[0] > offsets[1] || offsets[1] > len(input) {
			t.Errorf("offsets %v in %d bytes", offsets, len(input))
		}
	}
	if decoded, err := tokenizer.Decode(encoding.IDs); err == nil && !utf8.ValidString(decoded+streamed(tokenizer, encoding.IDs)) {
		t.Errorf("decoded to %q", decoded)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range readCases(f) {
		c.File["model"] = []byte(strings.TrimPrefix(letters, `"model":`))
		f.Add(c.content(), " aab <s>é\xff")
	}
	f.Add([]byte(`{"model": {"vocab": [["a", -1], ["?", 0]], "unk_id": 1, "byte_fallback": true}}`), "abc")
	f.Add([]byte(`{"model": {"vocab": {"a": 0, "##a": 1}, "max_input_chars_per_word": 5}}`), "aa")
	f.Fuzz(func(t *testing.T, content []byte, input string) {
		if tokenizer, err := parse(content); err == nil {
			checkEncoding(t, tokenizer, input)
		}
	})
}

func FuzzEncode(f *testing.F) {
	var tokenizers []*text.Tokenizer
	for _, c := range readCases(f) {
		tokenizers = append(tokenizers, c.load())
		f.Add(uint(len(tokenizers)), "\xf0\x9f the<mask> e\u0301\x00 </s>  ｶﾞ")
	}
	f.Fuzz(func(t *testing.T, which uint, input string) {
		checkEncoding(t, tokenizers[which%uint(len(tokenizers))], input)
	})
}
