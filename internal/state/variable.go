package state

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Variable is a tensor that steps may change. A value that has been read never changes: a write
// goes to a copy for as long as any reader holds the original.
type Variable struct {
	name   string
	handle *tensor.Tensor

	mu       sync.Mutex
	declared graph.Desc     // passes rely on it, so every value must fit
	value    *tensor.Tensor // nil, permanent, or from memory.Own
}

func variableNamed(store *runenv.Store, name string) (*Variable, error) {
	return runenv.Shared(store, name, func() *Variable {
		v := &Variable{name: name}
		v.handle = Handle(v)
		return v
	})
}

// DeclareVariable returns the handle of the variable of that name, whose values must fit desc.
func DeclareVariable(store *runenv.Store, name string, desc graph.Desc) (*tensor.Tensor, error) {
	v, err := variableNamed(store, name)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.declared = desc
	if v.value != nil {
		err = v.admit(v.value)
	}
	return v.handle, err
}

// SetVariable gives a variable a value, which it shares until its first write. The caller must not change the value.
func SetVariable(store *runenv.Store, name string, value *tensor.Tensor) error {
	v, err := variableNamed(store, name)
	if err != nil {
		return err
	}
	return v.Assign(value)
}

// ConstantVariable returns the handle of a variable that belongs to no session, and that nothing may write.
func ConstantVariable(name string, value *tensor.Tensor) *tensor.Tensor {
	return Handle(&Variable{name: name, value: value})
}

// Variables returns the values of the variables that are set. Later steps do not change them.
func Variables(store *runenv.Store) map[string]*tensor.Tensor {
	values := map[string]*tensor.Tensor{}
	for name, v := range runenv.All[Variable](store) {
		v.mu.Lock()
		if v.value != nil {
			values[name] = memory.Keep(v.value)
		}
		v.mu.Unlock()
	}
	return values
}

// IsSet reports whether the variable has a value.
func (v *Variable) IsSet() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.value != nil
}

// Read calls use with the value, which stays unchanged afterwards only if use retains it.
func (v *Variable) Read(use func(value *tensor.Tensor)) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.value == nil {
		return v.unset()
	}
	use(v.value)
	return nil
}

// Assign replaces the value.
func (v *Variable) Assign(value *tensor.Tensor) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.admit(value); err != nil {
		return err
	}
	switch old := v.value; {
	case memory.Permanent(value):
		v.value = memory.Keep(value)
	case old != nil && memory.Exclusive(old) && old.DType().IsPlain() && old.DType() == value.DType() && old.Shape().Equal(value.Shape()):
		copy(old.Bytes(), value.Bytes())
	default:
		v.value = memory.Own(value)
	}
	return nil
}

// Update calls change with the values of the variables, in their order, for it to write in place.
func Update(variables []*Variable, change func(values []*tensor.Tensor)) error {
	// Locking in the order of the names keeps two updates from waiting for each other.
	var room [4]*Variable
	sorted := append(room[:0], variables...)
	slices.SortFunc(sorted, func(a, b *Variable) int { return strings.Compare(a.name, b.name) })
	for i, v := range sorted {
		if i > 0 && v == sorted[i-1] {
			return fmt.Errorf("variable %q is given twice", v.name)
		}
		v.mu.Lock()
		defer v.mu.Unlock()
	}
	values := make([]*tensor.Tensor, len(variables))
	for i, v := range variables {
		if v.value == nil {
			return v.unset()
		}
		if !memory.Exclusive(v.value) {
			v.value = memory.Own(v.value)
		}
		values[i] = v.value
	}
	change(values)
	return nil
}

func (v *Variable) admit(value *tensor.Tensor) error {
	if !v.declared.Admits(value) {
		return fmt.Errorf("variable %q is %s and cannot hold %s", v.name, v.declared, value)
	}
	return nil
}

func (v *Variable) unset() error {
	return fmt.Errorf("variable %q is not initialised: run its initialiser first, as with --init", v.name)
}
