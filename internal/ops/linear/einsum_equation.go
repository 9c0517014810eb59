package linear

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gerun/gerun/tensor"
)

// An einsum's axes are named by letters. Those that "..." stands for get
// negative names, counted from the last, so that they line up as in broadcasting.
type einsumAxes []rune

// einsum is an equation applied to operands of certain shapes.
type einsum struct {
	operands []einsumAxes
	result   einsumAxes
	sizes    map[rune]int // negative when not known
}

func parseEinsum(equation string, shapes []tensor.Shape) (*einsum, error) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(shapes) {
		return nil, fmt.Errorf("equation %q has %d operands, not %d", equation, len(terms), len(shapes))
	}
	e := &einsum{sizes: map[rune]int{}}
	broadcast := 0
	for i, term := range terms {
		unnamed := max(len(shapes[i])-len(strings.ReplaceAll(term, ".", "")), 0)
		axes, ok := parseEinsumTerm(term, unnamed)
		if !ok || len(axes) != len(shapes[i]) {
			return nil, fmt.Errorf("%q in equation %q does not describe the shape %s", term, equation, shapes[i])
		}
		if err := e.measure(axes, shapes[i]); err != nil {
			return nil, err
		}
		e.operands, broadcast = append(e.operands, axes), max(broadcast, unnamed)
	}
	if !explicit {
		right = "..." + lettersUsedOnce(left)
	}
	result, ok := parseEinsumTerm(right, broadcast)
	for i, axis := range result {
		_, used := e.sizes[axis]
		ok = ok && used && slices.Index(result, axis) == i
	}
	if !ok {
		return nil, fmt.Errorf("the result of equation %q must name axes of its operands, each once", equation)
	}
	e.result = result
	return e, nil
}

func parseEinsumTerm(term string, unnamed int) (axes einsumAxes, ok bool) {
	before, after, hasEllipsis := strings.Cut(term, "...")
	axes = einsumAxes(before)
	for i := -unnamed; i < 0 && hasEllipsis; i++ {
		axes = append(axes, rune(i)) //nolint:gosec // A rank is small.
	}
	isOther := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }
	return append(axes, einsumAxes(after)...), !strings.ContainsFunc(before+after, isOther)
}

func lettersUsedOnce(terms string) string {
	letters := slices.DeleteFunc([]rune(terms), func(r rune) bool { return !unicode.IsLetter(r) || strings.Count(terms, string(r)) > 1 })
	slices.Sort(letters)
	return string(letters)
}

// measure records an operand's dimensions. Between operands, a dimension of one broadcasts.
func (e *einsum) measure(axes einsumAxes, shape tensor.Shape) error {
	for i, axis := range axes {
		if first := shape[slices.Index(axes, axis)]; first != shape[i] && min(first, shape[i]) >= 0 {
			return fmt.Errorf("a diagonal needs equal dimensions, not %d and %d", first, shape[i])
		}
		switch size, seen := e.sizes[axis]; {
		case !seen || size == 1 || size < 0 && shape[i] != 1:
			e.sizes[axis] = shape[i]
		case shape[i] != size && shape[i] != 1 && shape[i] >= 0:
			return fmt.Errorf("one axis has the sizes %d and %d", size, shape[i])
		}
	}
	return nil
}

func (e *einsum) shape(axes einsumAxes) tensor.Shape {
	shape := make(tensor.Shape, len(axes))
	for i, axis := range axes {
		shape[i] = e.sizes[axis]
	}
	return shape
}

// in returns the axes that are among the others.
func (a einsumAxes) in(others einsumAxes) einsumAxes {
	return slices.DeleteFunc(slices.Clone(a), func(axis rune) bool { return !slices.Contains(others, axis) })
}

func (a einsumAxes) notIn(others einsumAxes) einsumAxes {
	return slices.DeleteFunc(slices.Clone(a), func(axis rune) bool { return slices.Contains(others, axis) })
}
