// Package sparse has the ops on sparse and ragged tensors.
package sparse
