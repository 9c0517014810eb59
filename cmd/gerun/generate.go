package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/text"
)

type generateFlags struct {
	textModelFlags
	rows    rowsFlag
	request text.Request
	chat    bool
	system  string
}

func generateCommand(c console) *cobra.Command {
	var f generateFlags
	command := &cobra.Command{
		Use:   "generate FOLDER [TEXT]",
		Short: "Continue a text or reply to it, with a language model",
		Example: `  gerun generate SmolLM2-135M "Once upon a time" --max-tokens 60
  gerun generate Qwen3-0.6B "Why is the sky blue?" --chat --temperature 0.7
  gerun generate Qwen3-0.6B --rows conversations.jsonl`,
	}
	f.rows.register(command, `"prompt" or "messages"`)
	flags := command.Flags()
	flags.IntVar(&f.request.MaxTokens, "max-tokens", 0, "at most `N` new tokens (default: until the model ends, or its context is full)")
	flags.Float64Var(&f.request.Temperature, "temperature", 0, "draw tokens at random, more freely as `T` grows (default: take the likeliest)")
	flags.IntVar(&f.request.TopK, "top-k", 0, "draw from the `K` likeliest tokens (default: all)")
	flags.Float64Var(&f.request.TopP, "top-p", 0, "draw from the fewest tokens whose probabilities add up to `P` (default: all)")
	flags.Uint64Var(&f.request.Seed, "seed", 0, "draw the same tokens each time for one `N` (default: a new one for each text)")
	flags.StringArrayVar(&f.request.Stop, "stop", nil, "end the text before this `STRING`; repeat for more")
	flags.BoolVar(&f.chat, "chat", false, "reply to each prompt as a user's message, through the model's chat template")
	flags.StringVar(&f.system, "system", "", "put this system `MESSAGE` before each prompt; implies --chat")
	f.register(flags)
	return define(command, c, f.run)
}

type generatedLine struct {
	Text         string      `json:"text"`
	Finish       text.Finish `json:"finish_reason"`
	PromptTokens int         `json:"prompt_tokens"`
	Tokens       int         `json:"tokens"`
}

func (f *generateFlags) check(in invocation) error {
	switch r := f.request; {
	case in.given("max-tokens") && r.MaxTokens < 1:
		return usagef("--max-tokens must be at least 1")
	case r.Temperature < 0 || r.TopK < 0 || math.IsNaN(r.Temperature):
		return usagef("--temperature and --top-k cannot be negative")
	case in.given("top-p") && (r.TopP <= 0 || r.TopP > 1):
		return usagef("--top-p must be above 0, and at most 1")
	case !in.given("temperature") && (in.given("top-k") || in.given("top-p")):
		return usagef("--top-k and --top-p need a --temperature to draw at, such as 1")
	case slices.Contains(r.Stop, ""):
		return usagef("--stop cannot be empty")
	}
	return nil
}

func (f *generateFlags) run(ctx context.Context, in invocation) error {
	if err := f.check(in); err != nil {
		return err
	}
	_, options, err := f.deviceAndOptions()
	if err != nil {
		return err
	}
	generator, err := text.LoadGenerator(ctx, in.args[0], options...)
	if err != nil {
		return err
	}
	defer generator.Close()
	out := jsonLines(in.stdout)
	for row, err := range f.rows.read(in) {
		if err != nil {
			return err
		}
		request, err := f.requestFor(row, in.given("seed"))
		if err != nil {
			return row.locate(err)
		}
		if f.rows == "" {
			return printAsItComes(ctx, in.stdout, generator, request)
		}
		whole, err := generator.Generate(ctx, request)
		if err != nil {
			return row.locate(err)
		}
		if err := out.Encode(generatedLine{whole.Text, whole.Finish, whole.PromptTokens, whole.Tokens}); err != nil {
			return err
		}
	}
	return nil
}

func (f *generateFlags) requestFor(row textRow, seeded bool) (text.Request, error) {
	request := f.request
	if !seeded {
		request.Seed = rand.Uint64()
	}
	switch {
	case (row.Prompt == nil) == (row.Messages == nil):
		return request, errors.New(`a row needs either "prompt" or "messages"`)
	case row.Messages != nil:
		request.Messages = row.Messages
	case f.system != "":
		request.Messages = []text.Message{{Role: "system", Content: f.system}, {Role: "user", Content: *row.Prompt}}
	case f.chat:
		request.Messages = []text.Message{{Role: "user", Content: *row.Prompt}}
	default:
		request.Prompt = *row.Prompt
	}
	return request, nil
}

func printAsItComes(ctx context.Context, w io.Writer, generator *text.Generator, request text.Request) error {
	terminal := isTerminal(w)
	for part, err := range generator.Stream(ctx, request) {
		if err != nil {
			return err
		}
		if terminal {
			part.Text = strings.Map(dropControls, part.Text)
		}
		if _, err := io.WriteString(w, part.Text); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w)
	return err
}

// dropControls keeps a model from sending commands to a terminal.
func dropControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}
