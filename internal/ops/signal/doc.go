// Package signal has the ops on sound and other signals: Fourier transforms, spectrograms and mel features.
package signal
