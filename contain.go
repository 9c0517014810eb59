package gerun

import "fmt"

// contain turns a panic into an error, for the steps that work on a model which the caller did not make.
// A panic there is a fault of gerun's or of a custom pass, but must not end the caller's process.
func contain(step string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v", step, cause)
	}
}
