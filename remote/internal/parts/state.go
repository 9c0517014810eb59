package parts

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/internal/ops/random"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/tensor"
)

// A session's state stays with the driver. A step takes along what each device needs of it, and brings back what it has changed.

// State names the variables and random generators that one device uses.
type State struct{ Variables, Generators map[string]bool }

var errStays = errors.New("its table, queue or iterator belongs to the session, and cannot go to a worker")

// StateOf fails if the device uses state of another kind.
func StateOf(p *plan.Plan, device int) (State, error) {
	used := State{map[string]bool{}, map[string]bool{}}
	for _, s := range p.Streams {
		for _, task := range s.Tasks {
			if s.Part() != device || task.Kind != plan.Compute {
				continue
			}
			switch o := task.Node.Computes.(type) {
			case variable.Variable:
				used.Variables[o.Name] = true
			case random.RandomKey:
				used.Generators[o.Generator] = true
			case variable.Resource:
				return used, runner.NodeError(task.Node.Origins[0], errStays, nil, nil)
			}
		}
	}
	return used, nil
}

// Pack puts the state into a message. It leaves out the variables that still have the given values.
func (s State) Pack(m *wire.Message, store *runenv.Store, unchanged map[string]*tensor.Tensor) {
	m.Variables, m.Generators = map[string]*tensor.Tensor{}, map[string][]byte{}
	if len(s.Variables) > 0 {
		for name, value := range state.Variables(store) {
			if s.Variables[name] && value != unchanged[name] {
				m.Variables[name] = value
			}
		}
	}
	for name := range s.Generators {
		if encoded := state.GeneratorState(store, name); encoded != nil {
			m.Generators[name] = encoded
		}
	}
}

// Unpack puts a message's state into a store.
func Unpack(m *wire.Message, store *runenv.Store) error {
	for name, value := range m.Variables {
		if err := state.SetVariable(store, name, value); err != nil {
			return err
		}
	}
	for name, encoded := range m.Generators {
		if err := state.SetGeneratorState(store, name, encoded); err != nil {
			return fmt.Errorf("generator %q: %w", name, err)
		}
	}
	return nil
}
