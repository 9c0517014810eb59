// Package openai serves the parts of OpenAI's API that a local model can: models, embeddings and completions.
package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/gerun/gerun/serve/internal/models"
	"github.com/gerun/gerun/serve/internal/status"
)

// Service answers the routes below /v1.
type Service struct {
	Models *models.Repository
	// Timeout bounds a request.
	Timeout time.Duration
}

// Register adds the routes.
func (s *Service) Register(mux *http.ServeMux) {
	mux.Handle("GET /v1/models", status.Handler(s.listModels))
	mux.Handle("GET /v1/models/{name}", status.Handler(s.describeModel))
	mux.Handle("POST /v1/embeddings", s.timed(s.embeddings))
	mux.Handle("POST /v1/completions", s.timed(s.completions))
	mux.Handle("POST /v1/chat/completions", s.timed(s.chatCompletions))
}

func (s *Service) timed(h status.Handler) status.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
		defer cancel()
		return h(w, r.WithContext(ctx))
	}
}

type modelObject struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

type list[T any] struct {
	Object string `json:"object"`
	Data   []T    `json:"data"`
	Model  string `json:"model,omitzero"`
	Usage  *usage `json:"usage,omitzero"`
}

type usage struct {
	Prompt     int  `json:"prompt_tokens"`
	Completion *int `json:"completion_tokens,omitzero"`
	Total      int  `json:"total_tokens"`
}

func (s *Service) modelObjects() []modelObject {
	objects := []modelObject{}
	for _, state := range s.Models.Index() {
		if state.Ready {
			objects = append(objects, modelObject{state.Name, "model", state.Loaded.Unix(), "gerun"})
		}
	}
	return slices.CompactFunc(objects, func(a, b modelObject) bool { return a.ID == b.ID })
}

func (s *Service) listModels(w http.ResponseWriter, _ *http.Request) error {
	status.WriteJSON(w, http.StatusOK, list[modelObject]{Object: "list", Data: s.modelObjects()})
	return nil
}

func (s *Service) describeModel(w http.ResponseWriter, r *http.Request) error {
	for _, object := range s.modelObjects() {
		if object.ID == r.PathValue("name") {
			status.WriteJSON(w, http.StatusOK, object)
			return nil
		}
	}
	return status.Errorf(http.StatusNotFound, "there is no model %q", r.PathValue("name"))
}

// neutral has, for the parameters that gerun does not act on, the values that ask for nothing. Any other is refused,
// since to ignore it would give an answer to another question.
var neutral = map[string][]string{
	"n": {"1"}, "best_of": {"1"}, "echo": {"false"}, "suffix": {`""`}, "logprobs": {"false"}, "top_logprobs": {"0"}, "logit_bias": {"{}"},
	"frequency_penalty": {"0", "0.0"}, "presence_penalty": {"0", "0.0"}, "response_format": {`{"type":"text"}`},
	"tools": {"[]"}, "functions": {"[]"}, "tool_choice": {`"none"`, `"auto"`}, "audio": nil, "modalities": {`["text"]`},
}

func decode[T any](r *http.Request, request *T) error {
	content, err := io.ReadAll(r.Body)
	if err != nil {
		return status.Invalid("reading the request: %w", err)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(content, &fields); err != nil {
		return status.Invalid("the body is not a JSON object: %w", err)
	}
	for name, value := range fields {
		var compact bytes.Buffer
		if allowed, unsupported := neutral[name]; unsupported && json.Compact(&compact, value) == nil {
			if compact.String() != "null" && !slices.Contains(allowed, compact.String()) {
				return status.Invalid("the parameter %s is not supported", name)
			}
		}
	}
	err = json.Unmarshal(content, request)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return status.Invalid("%s cannot be or hold this %s", mismatch.Field, mismatch.Value)
	}
	return err
}

// texts is a string, or a list of them.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*t = texts{""}
		return json.Unmarshal(data, &(*t)[0])
	}
	return json.Unmarshal(data, (*[]string)(t))
}
