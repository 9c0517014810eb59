package kernels

// Epilogue is what a product or a convolution does to its sums before it stores
// them: activation(sum + bias + residual). Every part is optional.
type Epilogue struct {
	Bias       []float32 // one for each column, or output channel
	Residual   []float32 // laid out as the output, and may be the output itself
	Activation Activation
}

// setOutput makes the panel store to out from element at on, which is in the given channel.
func (p *panel) setOutput(out []float32, at, channel int, e *Epilogue) {
	p.c = out[at:]
	p.start, p.startStride, p.residual = nil, 0, nil
	if len(e.Bias) > 0 {
		p.start = e.Bias[channel:]
	}
	if len(e.Residual) > 0 {
		p.residual = e.Residual[at:]
	}
	p.kind, p.alpha, p.beta = e.Activation.Kind, e.Activation.Alpha, e.Activation.Beta
	if p.kind == ActPRelu {
		p.slopes = e.Activation.Slopes[channel:]
	}
}

// resume makes the panel add to the sums that it has just stored.
func (p *panel) resume() { p.start, p.startStride, p.residual = p.c, p.cStride, nil }

// activateLate applies an activation that needs more registers than a tile can
// spare to a block of the output, while that is still in the cache.
func (e *Epilogue) activateLate(block []float32, rows, columns, stride int) {
	if e.Activation.Kind <= ActHardSwish {
		return
	}
	if columns == stride {
		rows, columns = 1, rows*columns
	}
	for i := range rows {
		row := block[i*stride:][:columns]
		e.Activation.Apply(row, row)
	}
}
