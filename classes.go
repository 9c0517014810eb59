package gerun

import "slices"

// Classes returns the label of each score in an output, if the model has them, as an ONNX classifier from scikit-learn does.
// Labels that are numbers are written in decimal.
func (p *Program) Classes(output string) []string { return slices.Clone(p.classes[output]) }
