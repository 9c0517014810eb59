package main

import (
	"strings"
	"testing"
)

func TestSearchPutsTheSameWordsFirst(t *testing.T) {
	var out strings.Builder
	passages := strings.NewReader("the old mat\r\n\r\nA CAT\r\nthe dog ran\r\non it\r\n")
	if err := search(t.Context(), "../../text/testdata/embedder", "a cat", passages, &out); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.HasPrefix(got, "1.00  A CAT\n0.") || strings.Count(got, "\n") != 3 {
		t.Errorf("got:\n%s", got)
	}
}
