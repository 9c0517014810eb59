// Package kernels holds gerun's numeric loops. They work on plain slices and
// know nothing of tensors or graphs.
//
// An exported kernel checks its sizes in Go, then switches on the instruction
// set chosen at start. Every assembly routine has a Go twin, which other CPUs
// and the purego build tag use, and which the tests compare it with. The x86
// assembly is written by the program in the asmgen folder, arm64's by the one
// in asmgen/neon, and the element-wise kernels of both by the one in asmgen/elementwise.
package kernels
