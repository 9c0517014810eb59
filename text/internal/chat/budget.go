package chat

import (
	"errors"
	"fmt"

	"github.com/ardanlabs/jinja"

	"github.com/gerun/gerun/internal/base/limit"
)

// The Jinja library has no limits of its own, so each tag of a template is rewritten to draw on a budget of bytes.
const (
	budget          = 32 << 20
	tagCost         = 16
	macroCost       = 4096 // which bounds recursion
	mostSourceBytes = 256 << 10
	longestRange    = 100_000 // as in Jinja's sandbox
)

var errBudget = fmt.Errorf("%w: it takes too many steps, or makes more than %d bytes", limit.ErrExceeded, budget)

// account is what is left of the budget.
type account int64

func (a *account) pay(cost int64) error {
	if *a -= account(cost); *a < 0 {
		return errBudget
	}
	return nil
}

func size(value jinja.Value) int64 {
	switch {
	case value.IsString():
		return int64(len(value.AsString()))
	case value.IsList():
		return tagCost * int64(len(value.AsList().Items))
	}
	return 0
}

// spend pays a cost and for a value, which it returns.
func (a *account) spend(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	return args[1], a.pay(max(args[0].AsInt(), 0) + size(args[1]))
}

// hold returns a value for a variable, if it could be paid for.
func (a *account) hold(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	if size(args[0]) > int64(*a) {
		return args[0], a.pay(size(args[0]))
	}
	return args[0], nil
}

// count is Python's range.
func (a *account) count(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	bounds := []int64{0, 0, 1}
	if len(args) == 1 {
		args = []jinja.Value{jinja.NewInt(0), args[0]}
	}
	for i, arg := range args {
		if i >= len(bounds) || !arg.IsInt() {
			return jinja.None(), errors.New("range takes up to three integers")
		}
		bounds[i] = arg.AsInt()
	}
	var items []jinja.Value
	for i, stop, step := bounds[0], bounds[1], bounds[2]; step >= 0 && i < stop || step < 0 && i > stop; i += step {
		if len(items) == longestRange {
			return jinja.None(), a.pay(budget + 1)
		}
		items = append(items, jinja.NewInt(i))
	}
	return jinja.NewList(items), a.pay(int64(len(items)))
}
