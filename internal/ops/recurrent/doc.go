// Package recurrent has the recurrent layers: RNN, GRU and LSTM.
package recurrent
