// Package dataset has the ops of input pipelines: datasets, iterators, files and records.
package dataset
