// Package linear has matrix products, convolutions and the other ops on matrices.
package linear
