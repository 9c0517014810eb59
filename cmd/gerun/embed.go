package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/base/ahead"
	"github.com/gerun/gerun/text"
)

type embedFlags struct {
	textModelFlags
	rows   rowsFlag
	save   outputFile
	resume bool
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
	command.Flags().StringVar(&f.save.path, "save", "", "write the lines to a .jsonl `FILE` instead of printing them")
	command.Flags().BoolVar(&f.resume, "resume", false, "go on after the last batch of a run with --save that was stopped or killed")
	f.register(command.Flags())
	f.device.registerCutting(command.Flags())
	f.device.workers.register(command.Flags())
	return define(command, c, f.run)
}

type embeddedLine struct {
	Embedding []float32 `json:"embedding"`
	Tokens    int       `json:"tokens"`
}

func (f *embedFlags) run(ctx context.Context, in invocation) (err error) {
	if err := f.checkSaving(); err != nil {
		return err
	}
	if err := f.device.workers.connect(ctx, in); err != nil {
		return err
	}
	device, options, err := f.deviceAndOptions()
	if err != nil {
		return err
	}
	embedder, err := text.LoadEmbedder(ctx, in.args[0], options...)
	if err != nil {
		return err
	}
	defer embedder.Close()
	defer f.save.discard()
	lines, err := f.openLines(in)
	if err != nil {
		return err
	}
	defer func() { closeJournal(in.console, lines.journal, f.save.path, lines.done, err == nil) }()
	embed := func(ctx context.Context, texts []string) ([]text.Embedding, error) {
		return embedder.Embed(ctx, texts...)
	}
	for embeddings, err := range ahead.Map(ctx, textBatches(f.rows.read(in), lines.done.Rows), backend.WidthOf(device), embed) {
		if err != nil {
			return err
		}
		var batch bytes.Buffer
		for _, embedding := range embeddings {
			if err := jsonLines(&batch).Encode(embeddedLine{embedding.Vector, embedding.Tokens}); err != nil {
				return err
			}
		}
		if err := lines.addBatch(batch.Bytes(), len(embeddings)); err != nil {
			return err
		}
	}
	return f.save.fill(func(io.Writer) error { return nil })
}

// textBatches gathers enough texts for the embedder to find some of like length. It leaves out the first rows, which are done.
// The rows before a bad one are still yielded.
func textBatches(rows iter.Seq2[textRow, error], done int) iter.Seq2[[]string, error] {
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
			if done > 0 {
				done--
				continue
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
