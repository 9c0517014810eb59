package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/text"
)

type tokenizeFlags struct{ rows rowsFlag }

func tokenizeCommand(c console) *cobra.Command {
	var f tokenizeFlags
	command := &cobra.Command{
		Use:   "tokenize FOLDER [TEXT]",
		Short: "Turn text into a model's tokens",
		Example: `  gerun tokenize all-MiniLM-L6-v2 "Hello, world!"
  gerun tokenize Qwen3-0.6B --rows conversations.jsonl`,
	}
	f.rows.register(command, `"text" and perhaps "pair", or "messages"`)
	return define(command, c, f.run)
}

type tokenizedLine struct {
	IDs     []int    `json:"ids"`
	Tokens  []string `json:"tokens"`
	Offsets [][2]int `json:"offsets,omitempty"`
	Decoded string   `json:"decoded"`
}

func (f *tokenizeFlags) run(ctx context.Context, in invocation) error {
	tokenizer, err := text.LoadTokenizer(in.args[0])
	if err != nil {
		return err
	}
	out := jsonLines(in.stdout)
	for row, err := range f.rows.read(in) {
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		line, err := tokenizeRow(tokenizer, row)
		if err != nil {
			return row.locate(err)
		}
		if err := out.Encode(line); err != nil {
			return err
		}
	}
	return nil
}

func tokenizeRow(tokenizer *text.Tokenizer, row textRow) (line tokenizedLine, err error) {
	var encoding text.Encoding
	switch {
	case (row.Text == nil) == (row.Messages == nil):
		err = errors.New(`a row needs either "text" or "messages"`)
	case row.Messages != nil:
		encoding, err = tokenizer.EncodeChat(row.Messages)
		encoding.Offsets = nil // they are in a text that the user does not see
	case row.Pair != nil:
		encoding, err = tokenizer.Encode(*row.Text, text.Pair(*row.Pair))
	default:
		encoding, err = tokenizer.Encode(*row.Text)
	}
	if err != nil {
		return line, err
	}
	line = tokenizedLine{IDs: encoding.IDs, Tokens: make([]string, len(encoding.IDs)), Offsets: encoding.Offsets}
	for i, id := range encoding.IDs {
		line.Tokens[i], _ = tokenizer.Token(id)
	}
	line.Decoded, err = tokenizer.Decode(encoding.IDs)
	return line, err
}
