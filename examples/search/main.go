// Search prints the lines of standard input that are nearest in meaning to a query.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/gerun/gerun/text"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: search FOLDER QUERY < passages.txt")
	}
	if err := search(context.Background(), os.Args[1], os.Args[2], os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func search(ctx context.Context, folder, query string, in io.Reader, out io.Writer) error {
	content, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	passages := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	embedder, err := text.LoadEmbedder(ctx, folder)
	if err != nil {
		return err
	}
	defer embedder.Close()
	embeddings, err := embedder.Embed(ctx, append([]string{query}, passages...)...)
	if err != nil {
		return err
	}
	scores := map[string]float64{}
	for i, passage := range passages {
		scores[passage] = embeddings[0].Similarity(embeddings[1+i])
	}
	slices.SortStableFunc(passages, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	for _, passage := range passages[:min(3, len(passages))] {
		fmt.Fprintf(out, "%.2f  %s\n", scores[passage], passage)
	}
	return nil
}
