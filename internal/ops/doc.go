// Package ops is the one op set that TensorFlow's and ONNX's ops both map onto, a file to a family.
//
// An op is a struct whose exported fields are its attributes. It has a Spec and a Run method, and nearly always
// an Infer; see package op. Its fields are plain data, never functions, so that equal ops can be merged.
// Cumulative in cumulative.go is a short example of all this.
//
// Conventions:
//   - A parameter that either format can compute at run time, such as an axis or a shape, is an input, of
//     any integer type. One that both formats fix is a field. Negative axes count from the end.
//   - Images are channels-last. An importer of channels-first ops puts transposes around them, and passes cancel those.
//   - An op that computes in float32 gets float16 and bfloat16 from Spec.Widen.
//   - A kernel checks every shape and index that it relies on, and handles tensors with no elements.
//   - Output memory is not zeroed. Small runs allocate nothing on Go's heap.
//   - Long work goes in Call.Parallel, and keeps a pace where one item may be long. What a kernel builds on
//     Go's heap, and is not in proportion to its inputs, goes through a budget or checkScratch.
package ops
