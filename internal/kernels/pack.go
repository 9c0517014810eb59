package kernels

// Matrix is a view of a slice. Element (i, j) is Data[i*Stride+j], or
// Data[j*Stride+i] when Transposed.
type Matrix struct {
	Data       []float32
	Stride     int
	Transposed bool
}

// from returns the view that starts at element (i, j).
func (m Matrix) from(i, j int) Matrix {
	if m.Transposed {
		i, j = j, i
	}
	m.Data = m.Data[i*m.Stride+j:]
	return m
}

// Packed is the right operand of a product, laid out in the order that the
// kernels read it: panel after panel, each padded to whole vectors.
type Packed struct {
	depth, columns int
	width          int // of every panel but the last
	data           []float32
	pairing        pairing
}

// Pack copies the depth×columns matrix b.
func Pack(b Matrix, depth, columns int) *Packed {
	packed := new(Packed)
	packed.Repack(b, depth, columns)
	return packed
}

// Repack is Pack into the memory that p already has, where that is enough. The zero Packed has none.
func (p *Packed) Repack(b Matrix, depth, columns int) {
	p.resize(depth, columns, panelWidth(columns))
	p.setRows(0, b, depth)
}

// StripWidth divides the width of every panel of a matrix whose columns it divides.
const StripWidth = 16

// Refill is Repack for a matrix of whole strips that lies nowhere as floats. Fill writes each strip, with its rows a stride apart.
func (p *Packed) Refill(depth, strips int, fill func(strip int, dst []float32, stride int)) {
	p.resize(depth, strips*StripWidth, panelWidth(strips*StripWidth))
	for strip := range strips {
		within := strip * StripWidth % p.width
		data, _, stride := p.panelAt(strip*StripWidth - within)
		fill(strip, data[within:depth*stride], stride)
	}
}

func (p *Packed) resize(depth, columns, width int) {
	size := depth * wholeVectors(columns)
	if cap(p.data) < size {
		p.data = alignedFloats(size)
	}
	p.depth, p.columns, p.width, p.data, p.pairing.allowed = depth, columns, width, p.data[:size], false
}

func newPacked(depth, columns int) *Packed {
	return &Packed{depth: depth, columns: columns, width: panelWidth(columns), data: alignedFloats(depth * wholeVectors(columns))}
}

// panelAt returns the weights from the panel that starts at a column onwards,
// with that panel's number of columns and its stride.
func (p *Packed) panelAt(column int) (data []float32, columns, stride int) {
	columns = min(p.width, p.columns-column)
	return p.data[column*p.depth:], columns, wholeVectors(columns)
}

// setRows copies b's rows to the rows from top on.
func (p *Packed) setRows(top int, b Matrix, rows int) {
	if rows == 0 {
		return
	}
	for column := 0; column < p.columns; column += p.width {
		data, columns, stride := p.panelAt(column)
		packPanel(data[top*stride:], b.from(0, column), rows, columns)
	}
}

// packPanel copies a panel of b to dst, padding its rows with zeros.
func packPanel(dst []float32, b Matrix, rows, columns int) {
	stride := wholeVectors(columns)
	if columns < stride {
		clear(dst[:rows*stride])
	}
	if !b.Transposed {
		CopyRows(dst, stride, b.Data, b.Stride, rows, columns)
		return
	}
	Transpose(dst, stride, b.Data, b.Stride, columns, rows)
}
