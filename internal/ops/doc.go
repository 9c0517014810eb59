// Package ops is the one op set that TensorFlow's and ONNX's ops both map onto. Each family is a package below it:
//
//	array        shapes, slices, joins, pads, transposes
//	indexing     gathers, scatters, segments, searches, sorts
//	elementwise  arithmetic, comparisons, activations, casts
//	reduce       sums, extremes, running totals
//	linear       matrix products, convolutions
//	linalg       factorisations, linear systems
//	nn           softmax, norms, pooling, attention
//	recurrent    RNN, GRU, LSTM
//	quant        quantised tensors
//	vision       images, boxes
//	signal       Fourier transforms, audio
//	text         strings
//	sparse       sparse and ragged tensors
//	classic      trees, support vector machines
//	random       random numbers
//	variable     variables
//	train        losses, optimisers
//	lookup       tables, vocabularies
//	lists        lists, tensor arrays, optionals
//	dataset      datasets, iterators, records
//	queue        queues
//	control      assertions, conditions
//
// Package kit is what the families share, and package decode reads images, sound and records for them.
// The tests in this folder hold ops of every family to the conventions below.
//
// An op is a struct whose exported fields are its attributes. It has a Spec and a Run method, and nearly always
// an Infer; see package op. Its fields are plain data, never functions, so that equal ops can be merged.
// Cumulative in reduce/cumulative.go is a short example of all this.
//
// Conventions:
//   - A parameter that either format can compute at run time, such as an axis or a shape, is an input, of
//     any integer type. One that both formats fix is a field. Negative axes count from the end.
//   - Images are channels-last. An importer of channels-first ops puts transposes around them, and passes cancel those.
//   - A kernel for many types is one generic function, whose instances kit.ByNumberType or its like picks among.
//     An op that computes in float32 gets float16 and bfloat16 from Spec.Widen.
//   - A kernel checks every shape and index that it relies on, and handles tensors with no elements.
//   - Output memory is not zeroed. Small runs allocate nothing on Go's heap.
//   - Long work goes in Call.Parallel or kit.RunJob, with a kit.Poller where one item may be long. What a kernel builds
//     on Go's heap, and is not in proportion to its inputs, goes through a kit.Budget or kit.CheckScratch.
package ops
