// Package gerun runs TensorFlow and ONNX models in pure Go.
//
// [Load] reads a model. [Model.Compile] turns it into a [Program], which any number of goroutines may run at once.
// A [Session] adds what lasts from one run to the next: variables, iterators and carried tensors.
package gerun
