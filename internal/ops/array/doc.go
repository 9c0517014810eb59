// Package array has the ops that make, reshape, slice, join, pad and transpose tensors.
package array
