// Package reduce has the ops that combine the elements along an axis: sums, extremes and running totals.
package reduce
