// Package classic has the ops of classic machine learning: tree ensembles and support vector machines.
package classic
