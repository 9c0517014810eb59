package result

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// Expected compares outputs with arrays, by the keys that they would be saved under. Outputs without an array are let be.
type Expected struct{ checks map[string]*check }

type check struct {
	compare.Tally
	want    *tensor.Tensor
	err     error
	came    bool
	missing int // rows
}

// Expect returns a sink that wants every one of the arrays.
func Expect(arrays map[string]*tensor.Tensor, tolerance compare.Tolerance) (*Expected, error) {
	if len(arrays) == 0 {
		return nil, errors.New("it has no arrays to compare with")
	}
	e := &Expected{map[string]*check{}}
	for key, want := range arrays {
		e.checks[key] = &check{Tally: compare.Tally{Tolerance: tolerance}, want: want}
	}
	return e, nil
}

// Add implements Sink. Differences wait for Err.
func (e *Expected) Add(p Part) error {
	for _, o := range p.Outputs {
		key := o.Name
		if o.Axis == rows.Whole {
			key = p.key(o)
		}
		if c := e.checks[key]; c != nil && c.err == nil {
			c.came, c.err = true, c.add(p, o)
		}
	}
	return nil
}

func (c *check) add(p Part, o Output) (err error) {
	want := c.want
	if o.Axis != rows.Whole {
		if o.Axis >= want.Rank() || p.First+p.Rows > want.Shape()[o.Axis] {
			return fmt.Errorf("got %d rows or more, want %s", p.First+p.Rows, want)
		}
		c.missing = want.Shape()[o.Axis] - p.First - p.Rows
		want, err = rows.Cut(want, o.Axis, p.First, p.Rows)
		if err != nil {
			return err
		}
	}
	if fitted, err := feed.Fit(want, graph.Desc{DType: o.DType()}); err == nil { // else the tally names both types
		want = fitted
	}
	return c.Add(o.Tensor, want, o.Axis, p.First)
}

// Err tells of each array that was not matched.
func (e *Expected) Err() error {
	const mostListed = 10
	var all []error
	for _, key := range slices.Sorted(maps.Keys(e.checks)) {
		c := e.checks[key]
		err := errors.Join(c.err, c.Err())
		switch {
		case !c.came:
			err = errors.New("the run gave no such output")
		case err == nil && c.missing > 0:
			err = fmt.Errorf("got %d rows too few for %s", c.missing, c.want)
		}
		if err != nil {
			all = append(all, fmt.Errorf("%q: %w", key, err))
		}
	}
	if len(all) > mostListed {
		all = append(all[:mostListed], fmt.Errorf("and %d more", len(all)-mostListed))
	}
	return errors.Join(all...)
}
