package openai

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/text"
)

// completionRequest is for both kinds of completion.
type completionRequest struct {
	Model    string `json:"model"`
	Prompt   texts  `json:"prompt"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	MaxTokens           *int     `json:"max_tokens"`
	MaxCompletionTokens *int     `json:"max_completion_tokens"`
	Temperature         *float64 `json:"temperature"`
	TopP                *float64 `json:"top_p"`
	TopK                int      `json:"top_k"`
	Seed                *int64   `json:"seed"`
	Stop                texts    `json:"stop"`
	Stream              bool     `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

// content is a message's text, given whole or in parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var whole strings.Builder
	for _, part := range parts {
		if part.Type != "text" {
			return status.Invalid("a message's content may have only text, not %.40q", part.Type)
		}
		whole.WriteString(part.Text)
	}
	*c = content(whole.String())
	return nil
}

// settings returns what both kinds of request say alike, with the API's defaults.
func (r *completionRequest) settings(maxTokens int) (text.Request, error) {
	const mostStops = 16
	request := text.Request{MaxTokens: maxTokens, Stop: r.Stop, Temperature: 1, TopK: r.TopK, Seed: mathrand.Uint64()}
	if given := cmp.Or(r.MaxCompletionTokens, r.MaxTokens); given != nil {
		if *given < 1 {
			return request, status.Invalid("max_tokens must be at least 1")
		}
		request.MaxTokens = *given
	}
	if len(r.Stop) > mostStops {
		return request, status.Invalid("stop may have at most %d strings", mostStops)
	}
	if r.Temperature != nil {
		request.Temperature = *r.Temperature
	}
	if r.TopP != nil {
		request.TopP = *r.TopP
		if *r.TopP == 0 { // which here means the likeliest token, and to the generator all of them
			request.TopK = 1
		}
	}
	if r.Seed != nil {
		request.Seed = uint64(*r.Seed)
	}
	return request, nil
}

func (s *Service) completions(w http.ResponseWriter, r *http.Request) error {
	const defaultMaxTokens = 16
	var asked completionRequest
	if err := decode(r, &asked); err != nil {
		return err
	}
	if len(asked.Prompt) != 1 {
		return status.Invalid("prompt must be one string")
	}
	request, err := asked.settings(defaultMaxTokens)
	if err != nil {
		return err
	}
	request.Prompt = asked.Prompt[0]
	return s.complete(w, r, &asked, request)
}

func (s *Service) chatCompletions(w http.ResponseWriter, r *http.Request) error {
	var asked completionRequest
	if err := decode(r, &asked); err != nil {
		return err
	}
	if len(asked.Messages) == 0 {
		return status.Invalid("messages must have at least one")
	}
	request, err := asked.settings(0)
	if err != nil {
		return err
	}
	for _, m := range asked.Messages {
		if m.Role == "developer" { // the API's newer word, which chat templates do not know
			m.Role = "system"
		}
		request.Messages = append(request.Messages, text.Message{Role: m.Role, Content: string(m.Content)})
	}
	return s.complete(w, r, &asked, request)
}

type completionObject struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitzero"`
}

type choice struct {
	Index    int          `json:"index"`
	Text     *string      `json:"text,omitzero"`
	Message  *message     `json:"message,omitzero"`
	Delta    *message     `json:"delta,omitzero"`
	Logprobs *struct{}    `json:"logprobs"`
	Finish   *text.Finish `json:"finish_reason"`
}

type message struct {
	Role    string `json:"role,omitzero"`
	Content string `json:"content"`
}

// reply writes a completion, whole or as server-sent events.
type reply struct {
	w http.ResponseWriter
	completionObject
	chat, started bool
}

func (s *Service) complete(w http.ResponseWriter, r *http.Request, asked *completionRequest, request text.Request) error {
	model, err := s.Models.Acquire(r.Context(), asked.Model, "")
	if err != nil {
		return err
	}
	defer model.Release()
	answer := newReply(w, asked, request.Messages != nil)
	var whole strings.Builder
	var last text.Completion
	err = model.Generate(r.Context(), request, func(part text.Completion) error {
		last = part
		if asked.Stream {
			return answer.sendPart(part)
		}
		whole.WriteString(part.Text)
		return nil
	})
	used := &usage{last.PromptTokens, &last.Tokens, last.PromptTokens + last.Tokens}
	switch {
	case err != nil && !answer.started:
		return err
	case err != nil:
		status.OutcomeOf(r.Context()).Err = err
		_ = sendEvent(w, status.OpenAIError(err)) // like the writes below, it fails only if the client has gone
	case asked.Stream:
		if asked.StreamOptions.IncludeUsage {
			answer.Choices, answer.Usage = []choice{}, used
			_ = sendEvent(w, answer.completionObject)
		}
		_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
	default:
		only := choice{Text: new(whole.String()), Finish: &last.Finish}
		if answer.chat {
			only.Text, only.Message = nil, &message{"assistant", whole.String()}
		}
		answer.Choices, answer.Usage = []choice{only}, used
		status.WriteJSON(w, http.StatusOK, answer.completionObject)
	}
	return nil
}

func newReply(w http.ResponseWriter, asked *completionRequest, chat bool) *reply {
	object := completionObject{ID: "cmpl-" + rand.Text(), Object: "text_completion", Created: time.Now().Unix(), Model: asked.Model}
	if chat {
		object.ID, object.Object = "chat"+object.ID, "chat.completion"
	}
	if chat && asked.Stream {
		object.Object += ".chunk"
	}
	return &reply{w: w, completionObject: object, chat: chat}
}

func (r *reply) sendPart(part text.Completion) error {
	only := choice{Text: &part.Text}
	if r.chat {
		only = choice{Delta: &message{Content: part.Text}}
	}
	if part.Finish != "" {
		only.Finish = &part.Finish
	}
	if !r.started {
		r.started = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache")
		if r.chat {
			only.Delta.Role = "assistant"
		}
	}
	r.Choices = []choice{only}
	return sendEvent(r.w, r.completionObject)
}

// sendEvent writes one line of JSON, in which a line break of the model's text is escaped.
func sendEvent[T any](w http.ResponseWriter, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
