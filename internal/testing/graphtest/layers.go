package graphtest

import "fmt"

// Layers is the text of a GraphDef that multiplies "y0" by so many square weights, which all differ, to give "y1", "y2" and so on.
func Layers(count, width int) []byte {
	const (
		float   = `attr { key: "dtype" value { type: DT_FLOAT } }`
		input   = `node { name: "y0" op: "Placeholder" ` + float + ` attr { key: "shape" value { shape { dim { size: -1 } dim { size: %d } } } } }`
		weights = `node { name: "w%d" op: "Const" ` + float + ` attr { key: "value" value {
			tensor { dtype: DT_FLOAT tensor_shape { dim { size: %d } dim { size: %[2]d } } float_val: [%[1]d, 0.001] } } } }`
		product = `node { name: "y%d" op: "MatMul" input: "y%d" input: "w%[1]d" }`
	)
	text := fmt.Appendf(nil, input, width)
	for i := 1; i <= count; i++ {
		text = fmt.Appendf(fmt.Appendf(text, weights, i, width), product, i, i-1)
	}
	return text
}
