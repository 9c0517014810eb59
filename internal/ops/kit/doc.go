// Package kit is what the families of ops share: reading inputs, making outputs, describing them for Infer, picking
// a kernel by element type, splitting work among cores, and noticing cancellation. It holds no op.
//
// A function that "ends the running kernel" does so through op.Check, which fails the node with an error.
package kit
