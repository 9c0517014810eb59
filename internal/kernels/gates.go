package kernels

import "math"

// These are the steps of recurrent cells, each in one pass. σ is the sigmoid.

// Gate sets dst to x*σ(gate).
func Gate(dst, x, gate []float32) {
	rowGate(dst[:len(x):len(dst)], x, gate[:len(x):len(gate)])
}

// AddGated adds x*σ(gate) to dst.
func AddGated(dst, x, gate []float32) {
	rowAddGated(dst[:len(x):len(dst)], x, gate[:len(x):len(gate)])
}

// GateTanh sets dst to tanh(x)*σ(gate).
func GateTanh(dst, x, gate []float32) {
	rowGateTanh(dst[:len(x):len(dst)], x, gate[:len(x):len(gate)])
}

// UpdateGRU sets dst to dst*σ(gate) + tanh(x)*(1 - σ(gate)).
func UpdateGRU(dst, x, gate []float32) {
	rowUpdateGRU(dst[:len(x):len(dst)], x, gate[:len(x):len(gate)])
}

// UpdateLSTM sets dst to dst*σ(forget) + tanh(x)*σ(input).
func UpdateLSTM(dst, x, input, forget []float32) {
	rowUpdateLSTM(dst[:len(x):len(dst)], x, input[:len(x):len(input)], forget[:len(x):len(forget)])
}

func gated(x, gate float32) float32 { return x * float32(logistic(float64(gate))) }

func tanh32(x float32) float32 { return float32(math.Tanh(float64(x))) }

func rowGateGo(dst, x, gate []float32) {
	for i, v := range x {
		dst[i] = gated(v, gate[i])
	}
}

func rowAddGatedGo(dst, x, gate []float32) {
	for i, v := range x {
		dst[i] = dst[i] + gated(v, gate[i])
	}
}

func rowGateTanhGo(dst, x, gate []float32) {
	for i, v := range x {
		dst[i] = gated(tanh32(v), gate[i])
	}
}

func rowUpdateGRUGo(dst, x, gate []float32) {
	for i, v := range x {
		candidate := tanh32(v)
		dst[i] = candidate + gated(dst[i]-candidate, gate[i])
	}
}

func rowUpdateLSTMGo(dst, x, input, forget []float32) {
	for i, v := range x {
		dst[i] = gated(tanh32(v), input[i]) + gated(dst[i], forget[i])
	}
}
