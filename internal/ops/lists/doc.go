// Package lists has the ops on values that hold tensors: lists, tensor arrays, stacks and optionals.
package lists
