package status

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// Outcome is what a handler tells the server's log and metrics about its request.
type Outcome struct {
	// Model is set only to the name of one that exists.
	Model string
	Err   error
	// Answered is for a handler that takes a stream of requests to call after each, so that its limits start afresh.
	Answered func()
}

type outcomeKey struct{}

// Watch returns a context in which handlers fill in the outcome.
func Watch(ctx context.Context, o *Outcome) context.Context {
	return context.WithValue(ctx, outcomeKey{}, o)
}

// OutcomeOf returns the outcome to fill in for a request.
func OutcomeOf(ctx context.Context) *Outcome {
	if o, ok := ctx.Value(outcomeKey{}).(*Outcome); ok {
		return o
	}
	return new(Outcome)
}

// Handler is an HTTP handler that returns its error, if it has written nothing.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		WriteError(w, r, err)
	}
}

// WriteError answers in the form of the protocol that the request's path belongs to.
func WriteError(w http.ResponseWriter, r *http.Request, err error) {
	OutcomeOf(r.Context()).Err = err
	code := Of(err)
	if code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		WriteJSON(w, code, OpenAIError(err))
	} else {
		WriteJSON(w, code, map[string]string{"error": err.Error()})
	}
}

// OpenAIError is the body of an error in OpenAI's API.
func OpenAIError(err error) map[string]map[string]*string {
	message, kind := err.Error(), "invalid_request_error"
	if Of(err) >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return map[string]map[string]*string{"error": {"message": &message, "type": &kind, "param": nil, "code": nil}}
}

// WriteJSON answers with a value.
func WriteJSON[T any](w http.ResponseWriter, code int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
