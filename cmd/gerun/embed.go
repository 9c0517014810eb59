package main

import (
	"context"
	"errors"
	"iter"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/text"
)

type embedFlags struct {
	textModelFlags
	rows rowsFlag
}

func embedCommand(c console) *cobra.Command {
	var f embedFlags
	command := &cobra.Command{
		Use:   "embed FOLDER [TEXT]",
		Short: "Turn text into vectors, with a sentence-transformers model",
		Example: `  gerun embed all-MiniLM-L6-v2 "How do I reset my password?"
  gerun embed all-MiniLM-L6-v2 --rows passages.jsonl > vectors.jsonl`,
	}
	f.rows.register(command, `"text"`)
	f.register(command.Flags())
	return define(command, c, f.run)
}

type embeddedLine struct {
	Embedding []float32 `json:"embedding"`
	Tokens    int       `json:"tokens"`
}

func (f *embedFlags) run(ctx context.Context, in invocation) error {
	out := jsonLines(in.stdout)
	for embeddings, err := range f.embedHere(ctx, in.args[0], textBatches(f.rows.read(in))) {
		if err != nil {
			return err
		}
		for _, embedding := range embeddings {
			if err := out.Encode(embeddedLine{embedding.Vector, embedding.Tokens}); err != nil {
				return err
			}
		}
	}
	return nil
}

// embedHere yields each batch's embeddings in order, from a model in this process.
func (f *embedFlags) embedHere(ctx context.Context, folder string, batches iter.Seq2[[]string, error]) iter.Seq2[[]text.Embedding, error] {
	return func(yield func([]text.Embedding, error) bool) {
		embedder, err := f.load(ctx, folder)
		if err != nil {
			yield(nil, err)
			return
		}
		defer embedder.Close()
		for texts, err := range batches {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(embedder.Embed(ctx, texts...)) {
				return
			}
		}
	}
}

func (f *embedFlags) load(ctx context.Context, folder string) (*text.Embedder, error) {
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	defer limitGarbage()
	return text.LoadEmbedder(ctx, folder, options...)
}

// textBatches gathers enough texts for the embedder to find some of like length. The rows before a bad one are still yielded.
func textBatches(rows iter.Seq2[textRow, error]) iter.Seq2[[]string, error] {
	const mostTexts, mostBytes = 256, 1 << 20
	return func(yield func([]string, error) bool) {
		var texts []string
		var failure error
		size := 0
		for row, err := range rows {
			if err == nil && row.Text == nil {
				err = row.locate(errors.New(`a row needs "text"`))
			}
			if err != nil {
				failure = err
				break
			}
			texts, size = append(texts, *row.Text), size+len(*row.Text)
			if len(texts) == mostTexts || size >= mostBytes {
				if !yield(texts, nil) {
					return
				}
				texts, size = nil, 0
			}
		}
		if (len(texts) == 0 || yield(texts, nil)) && failure != nil {
			yield(nil, failure)
		}
	}
}
