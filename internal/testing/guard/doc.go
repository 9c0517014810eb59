// Package guard catches kernels that stray outside their slices.
package guard
