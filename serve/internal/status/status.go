// Package status says whose fault an error is, in HTTP's terms.
package status

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/gerun/gerun"
)

// ClientGone is for a request whose client has hung up. Only logs and metrics see it.
const ClientGone = 499

type coded struct {
	code int
	error
}

func (c coded) Unwrap() error { return c.error }

// Errorf returns an error with a status.
func Errorf(code int, format string, args ...any) error {
	return coded{code, fmt.Errorf(format, args...)}
}

// Invalid returns the error for a client's mistake.
func Invalid(format string, args ...any) error { return Errorf(http.StatusBadRequest, format, args...) }

// Of returns an error's status. One that a reader of the body has met keeps its own, whatever wraps it.
func Of(err error) int {
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		if c, ok := inner.(coded); ok && c.code != http.StatusBadRequest { //nolint:errorlint // each layer in turn
			return c.code
		}
	}
	switch {
	case err == nil:
		return http.StatusOK
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.Is(err, context.Canceled):
		return ClientGone
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, gerun.ErrBusy), errors.Is(err, gerun.ErrClosed):
		return http.StatusServiceUnavailable
	// A node of a model that has compiled fails because of what it was given.
	case errors.As(err, new(coded)), errors.Is(err, gerun.ErrInput), errors.Is(err, gerun.ErrLimit),
		errors.Is(err, gerun.ErrEndOfSequence), errors.As(err, new(*gerun.NodeError)):
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}
