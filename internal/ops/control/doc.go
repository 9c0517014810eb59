// Package control has the ops that test a condition: assertions, and the truth of a tensor.
package control
