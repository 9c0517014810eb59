package kernels

// Dots are the products of a few vectors with each row of a matrix that is read only once, as a decoder's keys are.
type Dots struct {
	Count, Rows, Depth int
	Vectors            []float32 // Count×Depth
	Matrix             []float32 // Rows×Depth
	Stride             int       // of the matrix
	Results            []float32 // Count×Rows
}

// dotLanes is the number of rows, and of terms, that the assembly takes at a time.
const dotLanes = 8

// BeatsProduct reports whether Run is faster than a Product with the vectors as its columns.
func (d *Dots) BeatsProduct() bool {
	const mostVectors = 4
	return active >= avx2 && d.Count <= mostVectors && d.Depth%dotLanes == 0
}

// Run sets the results.
func (d *Dots) Run() {
	for row := d.runVector(); row < d.Rows; row++ {
		for i := range d.Count {
			d.Results[i*d.Rows+row] = Dot(d.Vectors[i*d.Depth:][:d.Depth], d.Matrix[row*d.Stride:])
		}
	}
}
