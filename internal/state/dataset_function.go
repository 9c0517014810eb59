package state

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// mapper runs a function on each element of a cursor. It holds on to an element whose call was interrupted.
type mapper struct {
	input   cursor
	f       Closure
	carried Element // goes before the element in the arguments
	pending Element
}

func (m *mapper) next(env *runenv.Env) (element, results Element, err error) {
	element, m.pending = m.pending, nil
	if element == nil {
		element, err = m.input.next(env)
		if err != nil {
			return nil, nil, err
		}
	}
	results, err = m.f.call(env, m.carried, element)
	if interrupted(err) {
		m.pending = element
	}
	return element, results, err
}

// Map replaces each element by f's results.
func (d *Dataset) Map(f Closure) *Dataset { return d.Scan(f, nil) }

// Scan is Map with values that pass from each call to the next. They come first in f's arguments and results.
func (d *Dataset) Scan(f Closure, first Element) *Dataset {
	return d.transform(func(input cursor) step {
		a := mapper{input: input, f: f, carried: first}
		return func(env *runenv.Env) (Element, error) {
			_, results, err := a.next(env)
			if err != nil {
				return nil, err
			}
			if len(results) < len(first) {
				return nil, fmt.Errorf("a scan's function must return the %d values that it carries", len(first))
			}
			a.carried = results[:len(first)]
			return results[len(first):], nil
		}
	}).using(f)
}

// Filter keeps the elements for which f is true.
func (d *Dataset) Filter(f Closure) *Dataset { return d.filterBy(f, nil) }

// TakeWhile ends before the first element for which f is false.
func (d *Dataset) TakeWhile(f Closure) *Dataset { return d.filterBy(f, ErrEnd) }

// filterBy skips an element for which f is false, or returns ifFalse in its place.
func (d *Dataset) filterBy(f Closure, ifFalse error) *Dataset {
	return d.transform(func(input cursor) step {
		a := mapper{input: input, f: f}
		return func(env *runenv.Env) (Element, error) {
			for {
				element, results, err := a.next(env)
				if err != nil {
					return nil, err
				}
				if passes, err := predicateResult(results); passes || err != nil {
					return element, err
				}
				if ifFalse != nil {
					return nil, ifFalse
				}
			}
		}
	}).using(f)
}

func predicateResult(results Element) (bool, error) {
	if len(results) == 1 {
		if values, err := tensor.Data[bool](results[0]); err == nil && len(values) == 1 {
			return values[0], nil
		}
	}
	return false, fmt.Errorf("a dataset's predicate must return one bool, got %v", results)
}

// Interleave makes a dataset of each element with f. It keeps cycle of those open, and takes block elements from each in turn.
func (d *Dataset) Interleave(f Closure, cycle, block int) (*Dataset, error) {
	if cycle < 1 || block < 1 {
		return nil, fmt.Errorf("the cycle and block lengths must be positive, got %d and %d", cycle, block)
	}
	return derive(func() cursor {
		return &interleaver{datasets: mapper{input: d.start(), f: f}, cycle: cycle, block: block}
	}, d).using(f), nil
}

type interleaver struct {
	datasets     mapper
	cycle, block int
	places       []cursor // nil where none is open
	open         int
	exhausted    bool // there are no more datasets
	at, taken    int
}

func (v *interleaver) next(env *runenv.Env) (Element, error) {
	for !v.exhausted || v.open > 0 {
		if v.at == len(v.places) {
			const leastCursorBytes = 1 << 10
			if err := env.Limits.CheckTotal(int64(v.at)*leastCursorBytes, "the datasets that are interleaved"); err != nil {
				return nil, fmt.Errorf("a cycle of %d is %w", v.cycle, err)
			}
			v.places = append(v.places, nil)
		}
		switch current := v.places[v.at]; {
		case current != nil:
			element, err := current.next(env)
			if !errors.Is(err, ErrEnd) {
				if err == nil {
					v.count()
				}
				return element, err
			}
			v.places[v.at] = nil
			v.open--
			v.advance()
		case v.exhausted:
			v.advance()
		default:
			if err := v.fill(env); err != nil {
				return nil, err
			}
		}
	}
	return nil, ErrEnd
}

func (v *interleaver) fill(env *runenv.Env) error {
	_, results, err := v.datasets.next(env)
	if errors.Is(err, ErrEnd) {
		v.exhausted, v.cycle = true, len(v.places)
		return nil
	}
	if err != nil {
		return err
	}
	d, err := DatasetOf(results)
	if err != nil {
		return err
	}
	v.places[v.at] = d.start()
	v.open++
	return nil
}

func (v *interleaver) count() {
	v.taken++
	if v.taken == v.block {
		v.advance()
	}
}

func (v *interleaver) advance() { v.at, v.taken = (v.at+1)%v.cycle, 0 }

func (v *interleaver) close() {
	v.datasets.input.close()
	for _, place := range v.places {
		if place != nil {
			place.close()
		}
	}
}

// Reduce folds the elements into total: f gets the total and an element, and returns the next total.
func (d *Dataset) Reduce(env *runenv.Env, f Closure, total Element) (Element, error) {
	input := d.start()
	defer input.close()
	for {
		element, err := input.next(env)
		if errors.Is(err, ErrEnd) {
			return total, nil
		}
		if err != nil {
			return nil, err
		}
		total, err = f.call(env, total, element)
		if err != nil {
			return nil, err
		}
	}
}
