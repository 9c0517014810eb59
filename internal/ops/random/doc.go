// Package random has the ops that draw random numbers.
package random
