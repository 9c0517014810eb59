package text_test

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/gerun/gerun/text"
)

var casesFile = flag.String("cases", "testdata/tokenizers.json.gz", "what testdata/make_tokenizers.py wrote")

type partsCase struct {
	Model string
	File  map[string]json.RawMessage
	Rows  []partsRow
}

type partsRow struct {
	Text, Decoded, All   string
	Pair                 *string
	Most                 int
	IDs, Types, Shuffled []int
	Offsets              [][2]int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readCases(t testing.TB) []partsCase {
	file := must(os.Open(*casesFile))
	defer file.Close()
	var all struct {
		Models map[string]json.RawMessage
		Cases  []partsCase
	}
	if err := json.NewDecoder(must(gzip.NewReader(file))).Decode(&all); err != nil || len(all.Cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, c := range all.Cases {
		c.File["model"] = all.Models[c.Model]
	}
	return all.Cases
}

func (c partsCase) content() []byte { return must(json.Marshal(c.File)) }

func (c partsCase) load() *text.Tokenizer { return must(parse(c.content())) }

func parse(content []byte) (*text.Tokenizer, error) {
	return text.LoadTokenizer(".", text.FromFS(fstest.MapFS{"tokenizer.json": {Data: content}}))
}

func streamed(tokenizer *text.Tokenizer, ids []int) string {
	var whole strings.Builder
	stream := tokenizer.NewStream()
	for _, id := range ids {
		whole.WriteString(must(stream.Add(id)))
	}
	return whole.String() + must(stream.Flush())
}

func TestPartsMatchHuggingFace(t *testing.T) {
	for _, c := range readCases(t) {
		tokenizer, err := parse(c.content())
		name := fmt.Sprintf("%s %.120s %.160s %.60s %.60s", c.Model, c.File["normalizer"], c.File["pre_tokenizer"], c.File["post_processor"], c.File["decoder"])
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		faults := map[string][]string{}
		for _, row := range c.Rows {
			kind, fault := row.check(tokenizer)
			// Hugging Face shifts the offsets that follow a dropped character, here and at the start of a precompiled text.
			shifted := c.Model == "dropping" || strings.Contains(name, "Precompiled") && row.Text != "" && unicode.IsControl([]rune(row.Text)[0])
			if kind != "" && (kind != "offsets" || !shifted) {
				faults[kind] = append(faults[kind], fmt.Sprintf("%+q: %s", row.Text, fault))
			}
		}
		for kind, all := range faults {
			shortest := slices.MinFunc(all, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			t.Errorf("%s\n%s differ for %d of %d texts, such as %s", name, kind, len(all), len(c.Rows), shortest)
		}
	}
}

func (row partsRow) check(tokenizer *text.Tokenizer) (kind, fault string) {
	options := []text.EncodeOption{text.Truncate(row.Most)}
	if row.Pair != nil {
		options = append(options, text.Pair(*row.Pair))
	}
	got := must(tokenizer.Encode(row.Text, options...))
	for _, each := range []struct {
		kind      string
		got, want any
	}{
		{"ids", got.IDs, row.IDs},
		{"types", got.TypeIDs, row.Types},
		{"decoded texts", must(tokenizer.Decode(row.IDs)), row.Decoded},
		{"shuffled texts", must(tokenizer.DecodeAll(row.Shuffled)), row.All},
		{"streams", streamed(tokenizer, row.IDs), row.Decoded},
		{"shuffled streams", streamed(tokenizer, row.Shuffled), must(tokenizer.Decode(row.Shuffled))},
		{"offsets", got.Offsets, row.Offsets},
	} {
		if fmt.Sprint(each.got) != fmt.Sprint(each.want) {
			return each.kind, fmt.Sprintf("got %v, want %v", each.got, each.want)
		}
	}
	return "", ""
}
