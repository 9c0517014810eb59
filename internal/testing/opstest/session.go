package opstest

import (
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Session runs ops one after another on shared state.
type Session struct {
	*testing.T
	env *runenv.Env
}

// NewSession returns a session with no state yet.
func NewSession(t *testing.T) Session { return Session{t, runenv.NewEnv(t.Context())} }

// Do returns the op's first output, if it has one.
func (s Session) Do(o op.Op, inputs ...*tensor.Tensor) *tensor.Tensor {
	s.Helper()
	outputs, err := op.Eval(s.env, o, inputs...)
	if err != nil {
		s.Fatal(err)
	}
	return append(outputs, nil)[0]
}

// Fails expects an error that contains want.
func (s Session) Fails(want string, o op.Op, inputs ...*tensor.Tensor) {
	s.Helper()
	if _, err := op.Eval(s.env, o, inputs...); err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got error %v, want one with %q", err, want)
	}
}

// Gives expects want as the op's first output.
func (s Session) Gives(want *tensor.Tensor, o op.Op, inputs ...*tensor.Tensor) {
	s.Helper()
	Equal(s, s.Do(o, inputs...), want)
}

// Variable returns the handle of a new variable with that value.
func (s Session) Variable(name string, value *tensor.Tensor) *tensor.Tensor {
	v := s.Do(variable.Variable{Name: name})
	s.Do(variable.AssignVariable{}, v, value)
	return v
}
