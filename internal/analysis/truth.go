package analysis

import (
	"errors"

	"github.com/gerun/gerun/tensor"
)

// ErrDeadOutput is the cause when an output has no value.
var ErrDeadOutput = errors.New("is an output, but lies in a branch that was not taken")

// Truth reads the predicate of a Switch, a StreamSwitch, an If or a While.
func Truth(predicate *tensor.Tensor) (bool, error) {
	if predicate.DType() != tensor.Bool || predicate.Len() != 1 {
		return false, errors.New("the predicate must be a single bool")
	}
	return predicate.Bytes()[0] != 0, nil
}
