// Package elementwise has the ops that compute each element alone: arithmetic, comparisons, activations and casts.
package elementwise
