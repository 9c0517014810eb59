// Package train has losses and optimisers.
package train
