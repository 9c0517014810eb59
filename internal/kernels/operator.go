package kernels

// Operator is a function of two numbers that has a fast kernel.
type Operator uint8

// The operators. OpMax and OpMin pass NaN on.
const (
	OpAdd Operator = iota + 1
	OpSub
	OpMul
	OpDiv
	OpMax
	OpMin
	OpSquaredDifference
	OpPRelu // a*b where a < 0, else a
	operatorEnd
)

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Operand is a matrix that may repeat along either axis. Element (i, j) is Data[i*RowStep+j*Step], and Step is 0 or 1.
type Operand struct {
	Data          []float32
	RowStep, Step int
}

// Each sets dst to the operator of a and b, element by element. Either may be dst itself.
func (o Operator) Each(dst, a, b []float32) {
	// The gates of a small recurrent cell are so short that Combine's choices would take longer than the work.
	if n := len(dst); n <= 4 || !combineVectors(o, dst, a[:n], b[:n], 1, n, 0, 0) {
		o.Combine(dst, n, Operand{Data: a, Step: 1}, Operand{Data: b, Step: 1})
	}
}

// EachWith is Each with the same b for all elements.
func (o Operator) EachWith(dst, a []float32, b float32) {
	o.Combine(dst, len(dst), Operand{Data: a, Step: 1}, Operand{Data: []float32{b}})
}

// Combine sets dst, which is whole rows of that many columns, to the operator of a and b.
// An operand that does not repeat may be dst itself.
func (o Operator) Combine(dst []float32, columns int, a, b Operand) {
	switch {
	case len(dst) == 0:
	case len(dst) == columns:
		o.combineRows(dst, 1, columns, a, b)
	case isShortRow(b, columns, len(dst)) && a.isDense(columns):
		var room longRow
		b.Data = room.repeat(b.Data[:columns])
		o.combineLongRows(dst, len(b.Data), a, b)
	case isShortRow(a, columns, len(dst)) && b.isDense(columns):
		var room longRow
		a.Data = room.repeat(a.Data[:columns])
		o.combineLongRows(dst, len(a.Data), a, b)
	default:
		o.combineRows(dst, len(dst)/columns, columns, a, b)
	}
}

// skip checks that the operand covers the matrix, and returns how far the start of a row is from the end of the one before.
func (x Operand) skip(rows, columns int) int {
	_ = x.Data[(rows-1)*x.RowStep+(columns-1)*x.Step]
	return x.RowStep - x.Step*columns
}

func (x Operand) isDense(columns int) bool { return x.Step == 1 && x.RowStep == columns }

// A longRow holds copies of a row that would leave much of a vector register empty, such as an image's three channels.
type longRow [16 * longestShortRow]float32

const longestShortRow = 31

func isShortRow(x Operand, columns, total int) bool {
	return x.Step == 1 && x.RowStep == 0 && columns <= longestShortRow && columns%16 != 0 && total >= 2*len(longRow{})
}

// repeat returns copies of row that fill whole registers.
func (room *longRow) repeat(row []float32) []float32 {
	long := room[:len(room)/(16*len(row))*16*len(row)]
	for n := copy(long, row); n < len(long); n *= 2 {
		copy(long[n:], long[:n])
	}
	return long
}

// combineLongRows combines a dense operand with a longRow, whose last use may be a part.
func (o Operator) combineLongRows(dst []float32, columns int, a, b Operand) {
	a.RowStep, b.RowStep = min(a.RowStep, 1)*columns, min(b.RowStep, 1)*columns
	rows := len(dst) / columns
	o.combineRows(dst, rows, columns, a, b)
	if rest := dst[rows*columns:]; len(rest) > 0 {
		a.Data, b.Data = a.Data[rows*a.RowStep:], b.Data[rows*b.RowStep:]
		o.combineRows(rest, 1, len(rest), a, b)
	}
}

func (o Operator) combineRows(dst []float32, rows, columns int, a, b Operand) {
	done, aSkip, bSkip := false, a.skip(rows, columns), b.skip(rows, columns)
	dst = dst[:rows*columns]
	switch {
	case len(dst) <= 4: // waking the vector unit would take longer
	case a.Step == 1 && b.Step == 1:
		done = combineVectors(o, dst, a.Data, b.Data, rows, columns, aSkip, bSkip)
	case a.Step == 1:
		done = combineVectorScalar(o, dst, a.Data, b.Data, rows, columns, aSkip, bSkip)
	case b.Step == 1:
		done = combineScalarVector(o, dst, a.Data, b.Data, rows, columns, aSkip, bSkip)
	}
	if done {
		return
	}
	for i := range rows {
		CombineRow(o, dst[i*columns:][:columns], a.Data[i*a.RowStep:], b.Data[i*b.RowStep:], a.Step, b.Step)
	}
}

// CombineRow sets dst[i] to the operator of a[i*aStep] and b[i*bStep]. It defines what Combine computes, and serves the other types.
func CombineRow[T number](o Operator, dst, a, b []T, aStep, bStep int) {
	switch o {
	case OpAdd:
		for i := range dst {
			dst[i] = a[i*aStep] + b[i*bStep]
		}
	case OpSub:
		for i := range dst {
			dst[i] = a[i*aStep] - b[i*bStep]
		}
	case OpMul:
		for i := range dst {
			dst[i] = a[i*aStep] * b[i*bStep]
		}
	case OpDiv:
		for i := range dst {
			dst[i] = a[i*aStep] / b[i*bStep]
		}
	case OpMax:
		for i := range dst {
			dst[i] = max(a[i*aStep], b[i*bStep])
		}
	case OpMin:
		for i := range dst {
			dst[i] = min(a[i*aStep], b[i*bStep])
		}
	case OpSquaredDifference:
		for i := range dst {
			difference := a[i*aStep] - b[i*bStep]
			dst[i] = difference * difference
		}
	default:
		for i := range dst {
			x := a[i*aStep]
			if x < 0 {
				x *= b[i*bStep]
			}
			dst[i] = x
		}
	}
}
