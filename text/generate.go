package text

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/text/internal/sample"
)

// Request says what to generate. It has a prompt or messages.
type Request struct {
	// Prompt is a text to continue.
	Prompt string
	// Messages are a conversation to reply to, through the model's chat template.
	Messages []Message

	// MaxTokens bounds the new tokens. Zero allows as many as the context has room for.
	MaxTokens int
	// Stop ends the text before the first of these strings.
	Stop []string

	// Temperature is zero to take the likeliest token each time, and 1 to draw by the model's own probabilities.
	Temperature float64
	// TopK draws from that many of the likeliest tokens, and TopP from the fewest whose probabilities reach it. Zero means all.
	TopK int
	TopP float64
	// Seed decides the draws: the same request gives the same text.
	Seed uint64
}

// Finish is why a text ended. The values are those of OpenAI's finish_reason.
type Finish string

const (
	// FinishStop is for the model's end token, or a stop string.
	FinishStop Finish = "stop"
	// FinishLength is for MaxTokens, or a full context.
	FinishLength Finish = "length"
)

// Completion is generated text, or the next part of it.
type Completion struct {
	Text string
	// PromptTokens counts the prompt, and Tokens all that were generated so far.
	PromptTokens, Tokens int
	// Finish is empty until the last part.
	Finish Finish
}

// Generate returns the continuation alone. With an error it returns what there was of it.
func (g *Generator) Generate(ctx context.Context, request Request) (Completion, error) {
	var text strings.Builder
	var whole Completion
	err := g.generate(ctx, &request, func(part Completion) bool {
		text.WriteString(part.Text)
		whole = part
		return true
	})
	whole.Text = text.String()
	return whole, err
}

// Stream yields the continuation in parts as they come. It ends with a part that has a Finish and perhaps no text, or with an error.
// A request that is at fault fails before any part. The model runs only while the caller waits, so a break ends the work.
func (g *Generator) Stream(ctx context.Context, request Request) iter.Seq2[Completion, error] {
	return func(yield func(Completion, error) bool) {
		if err := g.generate(ctx, &request, func(part Completion) bool { return yield(part, nil) }); err != nil {
			yield(Completion{}, err)
		}
	}
}

func (r *Request) check() error {
	switch {
	case r.Prompt != "" && len(r.Messages) > 0:
		return errors.New("give a prompt or messages, not both")
	case r.MaxTokens < 0 || r.TopK < 0:
		return errors.New("the most tokens and top-k cannot be negative")
	case r.Temperature < 0 || math.IsNaN(r.Temperature) || math.IsInf(r.Temperature, 0):
		return fmt.Errorf("the temperature must be a number from 0 up, not %v", r.Temperature)
	case r.TopP < 0 || r.TopP > 1 || math.IsNaN(r.TopP):
		return fmt.Errorf("top-p must be from 0 to 1, not %v", r.TopP)
	case slices.Contains(r.Stop, ""):
		return errors.New("a stop string cannot be empty")
	}
	return nil
}

// prompt returns a request's tokens, and how many may follow them.
func (g *Generator) prompt(r *Request) (ids []int, most int, err error) {
	if err := r.check(); err != nil {
		return nil, 0, badInput(err)
	}
	var encoding Encoding
	if r.Messages != nil && r.Prompt == "" {
		encoding, err = g.tokenizer.EncodeChat(r.Messages)
	} else {
		encoding, err = g.tokenizer.Encode(r.Prompt)
	}
	ids = encoding.IDs
	switch room := g.contextLength - len(ids); {
	case err != nil:
		return nil, 0, err
	case len(ids) == 0:
		return nil, 0, badInput(errors.New("the prompt has no tokens"))
	case room < max(r.MaxTokens, 1):
		return nil, 0, fmt.Errorf("%w: the prompt's %d tokens and %d more are past the model's context length of %d",
			gerun.ErrLimit, len(ids), max(r.MaxTokens, 1), g.contextLength)
	case r.MaxTokens == 0:
		return ids, room, nil
	}
	return ids, r.MaxTokens, nil
}

func (g *Generator) generate(ctx context.Context, r *Request, yield func(Completion) bool) error {
	ids, most, err := g.prompt(r)
	if err != nil {
		return err
	}
	sampler := sample.New(sample.Settings{RepetitionPenalty: g.repetitionPenalty, Temperature: r.Temperature, TopK: r.TopK, TopP: r.TopP}, r.Seed, ids)
	sequence, out := g.decoder.Start(), output{stream: g.tokenizer.NewStream(), stopper: stopper{stops: r.Stop}}
	if len(r.Messages) == 0 { // a reply is a text of its own, and a continuation keeps its first space
		out.stream = g.tokenizer.NewStream(ids...)
	}
	for part := (Completion{PromptTokens: len(ids)}); part.Finish == ""; {
		logits, err := sequence.Extend(ctx, ids)
		if err != nil {
			return err
		}
		id, err := sampler.Next(logits)
		if err != nil {
			return err
		}
		ids = []int{id}
		part.Tokens++
		switch {
		case slices.Contains(g.ends, id):
			part.Text, part.Finish, err = out.add(nil, FinishStop)
		case part.Tokens == most:
			part.Text, part.Finish, err = out.add(ids, FinishLength)
		default:
			part.Text, part.Finish, err = out.add(ids, "")
		}
		if err != nil || (part.Text != "" || part.Finish != "") && !yield(part) {
			return err
		}
	}
	return nil
}

// output turns new tokens into text that will not have to be taken back.
type output struct {
	stream  *Stream
	stopper stopper
}

// add returns the text that ids release, which is all that is left if there is a finish. A stop string makes one.
func (o *output) add(ids []int, finish Finish) (string, Finish, error) {
	var text string
	for _, id := range ids {
		part, err := o.stream.Add(id)
		if err != nil {
			return "", "", err
		}
		text += part
	}
	if finish != "" {
		rest, err := o.stream.Flush()
		if err != nil {
			return "", "", err
		}
		text += rest
	}
	text, stopped := o.stopper.add(text)
	if stopped {
		return text, FinishStop, nil
	}
	if finish != "" {
		text += o.stopper.held
	}
	return text, finish, nil
}
