package state

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Range counts from start up to, but without, stop.
func Range(start, stop, by int64, dtype tensor.DType) (*Dataset, error) {
	if by == 0 {
		return nil, errors.New("a range cannot have a step of 0")
	}
	return source(func() step {
		next := start
		return func(*runenv.Env) (Element, error) {
			value := next
			if by > 0 && value >= stop || by < 0 && value <= stop {
				return nil, ErrEnd
			}
			next += by
			if next > value != (by > 0) { // it has overflowed
				next = stop
			}
			if dtype == tensor.Int64 {
				return Element{tensor.Scalar(value)}, nil
			}
			converted, err := tensor.Scalar(value).Convert(dtype)
			return Element{converted}, err
		}
	}), nil
}

// Of returns a dataset of the given elements.
func Of(elements ...Element) *Dataset {
	d := source(func() step {
		left := elements
		return func(*runenv.Env) (Element, error) {
			if len(left) == 0 {
				return nil, ErrEnd
			}
			element := left[0]
			left = left[1:]
			return element, nil
		}
	})
	return d.using(Closure{Captured: slices.Concat(elements...)})
}

// Repeat reads d count times, or for ever if count is negative.
func (d *Dataset) Repeat(count int) *Dataset {
	return derive(func() cursor {
		s := &funcCursor{inputs: []cursor{d.start()}}
		left, empty := count, true
		s.step = func(env *runenv.Env) (Element, error) {
			for left != 0 {
				element, err := s.inputs[0].next(env)
				if !errors.Is(err, ErrEnd) {
					empty = empty && interrupted(err)
					return element, err
				}
				if empty && count < 0 {
					break
				}
				s.inputs[0], left, empty = d.start(), max(left-1, -1), true
			}
			return nil, ErrEnd
		}
		return s
	}, d)
}

// Take keeps the first count elements, or all if count is negative.
func (d *Dataset) Take(count int) *Dataset {
	if count < 0 {
		return d
	}
	return d.transform(func(input cursor) step {
		left := count
		return func(env *runenv.Env) (Element, error) {
			if left == 0 {
				return nil, ErrEnd
			}
			element, err := input.next(env)
			if err == nil {
				left--
			}
			return element, err
		}
	})
}

// Skip drops the first count elements, or all if count is negative.
func (d *Dataset) Skip(count int) *Dataset {
	if count < 0 {
		return Of()
	}
	return d.filterByPosition(func(position int) bool { return position >= count })
}

// Shard keeps one element in every shards, from index on.
func (d *Dataset) Shard(shards, index int) (*Dataset, error) {
	if index < 0 || index >= shards {
		return nil, fmt.Errorf("there is no shard %d among %d", index, shards)
	}
	return d.filterByPosition(func(position int) bool { return position%shards == index }), nil
}

func (d *Dataset) filterByPosition(wanted func(position int) bool) *Dataset {
	return d.transform(func(input cursor) step {
		position := -1
		return func(env *runenv.Env) (Element, error) {
			for {
				element, err := input.next(env)
				if err != nil {
					return nil, err
				}
				position++
				if wanted(position) {
					return element, nil
				}
			}
		}
	})
}

// IgnoreErrors drops the elements that fail, unless it is gerun that refuses them.
func (d *Dataset) IgnoreErrors() *Dataset {
	return d.transform(func(input cursor) step {
		return func(env *runenv.Env) (Element, error) {
			for {
				element, err := input.next(env)
				if err == nil || interrupted(err) || errors.Is(err, ErrEnd) || errors.Is(err, runenv.ErrNotAllowed) || errors.Is(err, limit.ErrExceeded) {
					return element, err
				}
			}
		}
	})
}

// Concatenate reads d, and then another.
func (d *Dataset) Concatenate(another *Dataset) *Dataset {
	return derive(func() cursor {
		first, second := d.start(), another.start()
		return &funcCursor{inputs: []cursor{first, second}, step: func(env *runenv.Env) (Element, error) {
			if element, err := first.next(env); !errors.Is(err, ErrEnd) {
				return element, err
			}
			return second.next(env)
		}}
	}, d, another)
}

// Zip joins the components of one element from each dataset, and ends with the shortest.
func Zip(datasets ...*Dataset) *Dataset {
	return derive(func() cursor {
		s := new(funcCursor)
		for _, d := range datasets {
			s.inputs = append(s.inputs, d.start())
		}
		var (
			joined  Element
			failure error
			done    int
		)
		s.step = func(env *runenv.Env) (Element, error) {
			// Every input advances even after one has failed, so that they stay in step.
			for ; done < len(s.inputs); done++ {
				element, err := s.inputs[done].next(env)
				if interrupted(err) || errors.Is(err, ErrEnd) && failure == nil {
					return nil, err
				}
				joined = append(joined, element...)
				if failure == nil {
					failure = err
				}
			}
			element, err := joined, failure
			joined, failure, done = nil, nil, 0
			return element, err
		}
		return s
	}, datasets...)
}
