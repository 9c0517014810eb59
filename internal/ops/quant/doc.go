// Package quant has the ops that quantise, dequantise and multiply quantised tensors.
package quant
